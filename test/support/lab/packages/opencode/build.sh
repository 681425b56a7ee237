# The package's own install script would run the program outside the lab.
set -eu
mkdir path
ln -s "../node_modules/opencode-linux-$(node -p process.arch)/bin/opencode" path/opencode
test -x path/opencode
rm -rf node_modules/opencode-linux-*-*
