#!/usr/bin/env node
// Runs on the client, as ssh's SSH_ASKPASS: passes a prompt to the mooring that started that ssh, and prints the answer.
import { connect } from "node:net";

const parent = process.ppid;
const socket = connect(process.env.MOORING_ASKPASS);
socket.write(`${process.env.SSH_ASKPASS_PROMPT ?? ""}\0${process.argv[2] ?? ""}\0`);
socket.on("error", () => {});
socket.on("data", (answer) => process.stdout.write(answer));
socket.on("close", () => {
  if (socket.bytesRead) return;
  // Nobody will answer. Left alone, ssh would try an empty password, which the host counts as a failed login.
  if (process.env.SSH_ASKPASS_PROMPT !== "none" && process.ppid === parent && parent > 1) process.kill(parent);
  process.exitCode = 1;
});
