import type { ErrorCode } from "../../../src/core/errors.js";

export interface Setup {
  name: string;
  /** Lines for sshd_config. */
  server?: string;
  /** Lines for the host's block of the client's ssh_config. */
  config?: string;
  /** A script that prints the client's known_hosts, given `$NAME` (`[vm]:port`) and `$KEY`. */
  known?: string;
  env?: Record<string, string>;
  /** The transport that gets in, or the failure. */
  outcome: "ssh2" | "OpenSSH" | ErrorCode;
  /** The most attempts that the server may refuse during one command. None, by default. */
  refused?: number;
  /** How many connections one command makes. One, by default. */
  connections?: number;
}

/** Run on the client. `~/.ssh/id_ed25519`, `rsa` and `ecdsa` are authorised; `wrong1` to `wrong9` are not. */
export const MAKE_KEYS = `cd; mkdir keys; cd keys
key() { ssh-keygen -q -N '' -t "\${2:-ed25519}" -f "$1" $3; }
for n in {1..9}; do key wrong$n; done
key rsa rsa -b2048; key wrong-rsa rsa -b2048; key ecdsa ecdsa; key authority; key certified; key stranger
ssh-keygen -q -s authority -I test -n dev certified.pub
cp ../.ssh/id_ed25519* .
cp id_ed25519 locked; cp id_ed25519.pub locked.pub; ssh-keygen -q -p -a 1 -N phrase -f locked
cp id_ed25519 exposed; chmod 644 exposed
echo "sk-ssh-ed25519@openssh.com $(printf '\\0\\0\\0\\032sk-ssh-ed25519@openssh.com\\0\\0\\0\\040%032d\\0\\0\\0\\4ssh:' 1 | base64 -w0)" >hardware.pub
install -m 600 /dev/null hardware
agent() { ssh-agent -a ~/keys/$1.agent >/dev/null; SSH_AUTH_SOCK=~/keys/$1.agent ssh-add -q "\${@:2}"; }
agent ten wrong? id_ed25519; agent rsa rsa; agent ecdsa wrong1 ecdsa; agent certified certified
printf '#!/bin/sh\\necho secret\\n' >askpass; chmod +x askpass`;

const agent = (name: string) => ({ SSH_AUTH_SOCK: `/home/dev/keys/${name}.agent` });
const CERTIFIED = "TrustedUserCAKeys /etc/ssh/authority.pub";
const TWO_FACTORS = "PasswordAuthentication yes\nAuthenticationMethods publickey,password";

export const SETUPS: Setup[] = [
  {
    name: "a Mac's directives, and its order of key exchanges",
    config: "UseKeychain yes\nKexAlgorithms ^ecdh-sha2-nistp256",
    outcome: "ssh2",
  },
  {
    name: "a post-quantum key exchange asked for first",
    config: "KexAlgorithms sntrup761x25519-sha512@openssh.com,curve25519-sha256",
    outcome: "OpenSSH",
  },
  {
    name: "a hashed known_hosts entry with a port",
    known: "echo $NAME $KEY >$FILE; ssh-keygen -Hf $FILE &>/dev/null; cat $FILE",
    outcome: "ssh2",
  },
  {
    name: "RSA keys on both sides, the first one wrong",
    server: "HostKey /etc/ssh/rsa\nMaxAuthTries 2",
    config: "IdentityFile ~/keys/wrong-rsa\nIdentityFile ~/keys/rsa",
    known: "echo $NAME $(cat keys/host-rsa.pub)",
    outcome: "ssh2",
    refused: 1,
  },
  {
    name: "an RSA key in the agent, under a HostKeyAlias",
    config: "IdentityFile none\nHostKeyAlias pet",
    known: "echo pet $KEY",
    env: agent("rsa"),
    outcome: "ssh2",
  },
  { name: "the agent's second key", config: "IdentityFile none", env: agent("ecdsa"), outcome: "ssh2", refused: 1 },
  {
    name: "IdentityAgent with ten keys, a .pub as IdentityFile, IdentitiesOnly and MaxAuthTries 2",
    server: "MaxAuthTries 2",
    config: "IdentityAgent ~/keys/ten.agent\nIdentityFile ~/keys/id_ed25519.pub\nIdentitiesOnly yes",
    outcome: "ssh2",
  },
  {
    name: "one session, no forwarding, no tty, a banner, and an ECDSA key file",
    server: "MaxSessions 1\nDisableForwarding yes\nPermitTTY no\nBanner /etc/hostname",
    config: "IdentityFile ~/keys/ecdsa\nRequestTTY yes\nLocalForward 8022 localhost:22",
    outcome: "ssh2",
  },
  {
    name: "ProxyJump, to a port that only the jump host reaches",
    server: "ListenAddress 127.0.0.1",
    config: "HostName 127.0.0.1\nHostKeyAlias pet\nProxyJump vm",
    known: "echo pet $KEY",
    outcome: "OpenSSH",
  },
  {
    name: "a ProxyCommand, and one session",
    server: "MaxSessions 1",
    config: "ProxyCommand socat - TCP:%h:%p",
    outcome: "OpenSSH",
  },
  { name: "a ProxyCommand that fails", config: "ProxyCommand false", outcome: "unreachable", connections: 0 },
  {
    name: "a user certificate",
    server: CERTIFIED,
    config: "IdentityFile ~/keys/certified",
    outcome: "OpenSSH",
    refused: 1,
  },
  {
    name: "a certificate in the agent",
    server: CERTIFIED,
    config: "IdentityFile none",
    env: agent("certified"),
    outcome: "OpenSSH",
    refused: 1,
  },
  {
    name: "a host certificate",
    server: "HostCertificate /etc/ssh/host-cert.pub",
    known: "echo @cert-authority '*' $(cat keys/authority.pub)",
    outcome: "OpenSSH",
  },
  {
    name: "a hardware key as the first IdentityFile",
    config: "IdentityFile ~/keys/hardware\nIdentityFile ~/keys/ecdsa",
    outcome: "OpenSSH",
    refused: 1,
  },
  { name: "connection sharing", config: "ControlMaster auto\nControlPath ~/%C\nControlPersist 5m", outcome: "OpenSSH" },
  {
    name: "a first-seen key with accept-new",
    config: "StrictHostKeyChecking accept-new",
    known: ":",
    outcome: "OpenSSH",
  },
  {
    name: "a key exchange that ssh2 lacks",
    server: "KexAlgorithms sntrup761x25519-sha512@openssh.com",
    outcome: "OpenSSH",
    connections: 2,
  },
  {
    name: "a password from the user's own askpass",
    server: "PasswordAuthentication yes",
    config: "IdentityFile ~/keys/wrong1",
    env: { SSH_ASKPASS: "/home/dev/keys/askpass", SSH_ASKPASS_REQUIRE: "force" },
    outcome: "OpenSSH",
    refused: 1,
    connections: 2,
  },
  { name: "a first-seen key", known: ":", outcome: "needs_login" },
  { name: "a key with a passphrase", config: "IdentityFile ~/keys/locked", outcome: "needs_login" },
  { name: "a key that others can read", config: "IdentityFile ~/keys/exposed", outcome: "needs_login" },
  {
    name: "a key that is not authorised",
    config: "IdentityFile ~/keys/wrong1",
    outcome: "needs_login",
    refused: 1,
  },
  { name: "a second factor", server: TWO_FACTORS, outcome: "needs_login", connections: 2 },
  {
    name: "a jump host that wants a password",
    server: "PasswordAuthentication yes\nPubkeyAuthentication no",
    config: "Port 22\nProxyJump vm:$PORT",
    outcome: "needs_login",
  },
  { name: "a changed host key", known: "echo $NAME $(cat keys/stranger.pub)", outcome: "host_key_changed" },
  {
    name: "a changed host key behind a jump host",
    config: "ProxyJump vm",
    known: "echo $NAME $(cat keys/stranger.pub)",
    outcome: "host_key_changed",
  },
  { name: "a revoked host key", known: "echo $NAME $KEY; echo @revoked '*' $KEY", outcome: "host_key_changed" },
  { name: "a closed port", config: "Port 9", outcome: "unreachable", connections: 0 },
  { name: "an account that may only use SFTP", server: "ForceCommand internal-sftp", outcome: "unsupported_host" },
];
