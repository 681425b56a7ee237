# The native binary itself, without the launcher that would add Node's start to the baseline.
install -m 755 node_modules/@ccusage/ccusage-linux-*/bin/ccusage ccusage
