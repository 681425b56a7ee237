# Qwen Code needs Node 22, which must stay off the PATH that Mooring and the other harnesses use.
set -eu
mkdir path
printf '#!/bin/sh\nexec %s/bin/node %s/node_modules/.bin/qwen "$@"\n' "$PWD" "$PWD" >path/qwen
chmod +x path/qwen
