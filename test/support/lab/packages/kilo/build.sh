# npm would fetch four builds for this processor. The launcher stays, since users have it as the program's parent.
set -eu
npm install --prefix . --no-audit --no-fund --loglevel error "@kilocode/cli-linux-$(node -p process.arch)@$(node -p 'require("@kilocode/cli/package.json").version')"
