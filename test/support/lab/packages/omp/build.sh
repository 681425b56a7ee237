# Of the optional packages only these two are needed. The others, for speech and embeddings, take a gigabyte.
set -eu
version=$(node -p 'require("./package.json").dependencies["@oh-my-pi/pi-coding-agent"]')
bun=@oven/bun-linux-$(uname -m | sed s/x86_64/x64/)
npm install --prefix . --no-audit --no-fund --loglevel error "$bun@1.5.0" "@oh-my-pi/pi-natives-linux-$(node -p process.arch)@$version"
mkdir path
ln -s "../node_modules/$bun/bin/bun" ../node_modules/.bin/omp path
