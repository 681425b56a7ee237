import { put } from "./disk.js";
import type { Machine } from "./machine.js";
import { GUEST_CHECKOUT } from "./paths.js";

export type System = "linux" | "mac";

const PARTS = `${GUEST_CHECKOUT}/test/support/lab/guest/mac`;

export const MAC_PYTHON = "/opt/homebrew/bin/python3";
export const MAC_PYTHON_SOURCE = `${PARTS}/python3`;

/** Makes the helper take a machine for a Mac. `ps`, `lsof` and the kernel are still Linux's. */
export function disguiseAsMac(disk: string): void {
  put(
    `${disk}/etc/lab/boot.d/01-mac`,
    `install -D ${MAC_PYTHON_SOURCE} ${MAC_PYTHON}
    install ${PARTS}/sysctl ${PARTS}/ioreg /usr/sbin
    ln -sfn C.utf8 /usr/lib/locale/en_US.UTF-8
    touch /tmp/barred; chmod 666 /tmp/barred\n`,
  );
}

/** What the helper or a keeper has asked of the machine that a Mac does not have. */
export async function barredCalls(machine: Machine): Promise<string[]> {
  return [...new Set((await machine.read("/tmp/barred")).split("\n").filter(Boolean))];
}
