import type { SshConfig } from "../ssh-config.js";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Directives that the ssh2 transport obeys. It hands over to OpenSSH when a server offers GSSAPI and that is on. */
const OBEYED = words(`
  user hostname port addressfamily hostkeyalias identityfile identityagent identitiesonly sendenv setenv
  userknownhostsfile globalknownhostsfile ciphers macs kexalgorithms hostkeyalgorithms pubkeyacceptedalgorithms
  pubkeyacceptedkeytypes gssapiauthentication`);

/** Directives that `ssh -G` has already applied, or that cannot change whether or how safely one command runs. */
const IRRELEVANT = words(`
  host tag canonicalizefallbacklocal canonicalizehostname canonicalizemaxdots canonicaldomains
  canonicalizepermittedcnames batchmode numberofpasswordprompts passwordauthentication kbdinteractiveauthentication
  challengeresponseauthentication kbdinteractivedevices addkeystoagent usekeychain securitykeyprovider enablesshkeysign
  hostbasedacceptedalgorithms hostbasedkeytypes casignaturealgorithms gssapidelegatecredentials gssapitrustdns
  gssapirenewalforcesrekey gssapikexalgorithms fingerprinthash hashknownhosts updatehostkeys visualhostkey
  requesttty remotecommand sessiontype stdinnull forkafterauthentication permitlocalcommand localcommand escapechar
  enableescapecommandline obscurekeystroketiming localforward remoteforward dynamicforward clearallforwardings
  exitonforwardfailure gatewayports permitremoteopen streamlocalbindunlink streamlocalbindmask tunnel tunneldevice
  forwardx11 forwardx11trusted forwardx11timeout xauthlocation controlmaster controlpersist proxyusefdpass loglevel
  logverbose syslogfacility connecttimeout serveralivecountmax serveraliveinterval tcpkeepalive ipqos warnweakcrypto
  ignoreunknown`);

/** Directives that are plain with these values only. */
const PLAIN_VALUES = new Map(
  Object.entries({
    applemultipath: ["no"],
    channeltimeout: ["none"],
    checkhostip: ["no"],
    compression: ["no"],
    connectionattempts: ["1"],
    forwardagent: ["no"],
    gssapikeyexchange: ["no"],
    hostbasedauthentication: ["no"],
    nohostauthenticationforlocalhost: ["no"],
    nohostauthenticationforproxycommand: ["no"],
    preferredauthentications: ["publickey"],
    pubkeyauthentication: ["true", "yes"],
    refuseconnection: ["no"],
    rekeylimit: ["0 0"],
    requiredrsasize: ["1024"],
    revokedhostkeys: ["none"],
    stricthostkeychecking: ["ask", "true", "accept-new"],
    verifyhostkeydns: ["false"],
    versionaddendum: ["none"],
  }),
);

const ANY_VALUE = new Set([...OBEYED, ...IRRELEVANT]);

/** The first directive that only OpenSSH can honour. One that is not listed here counts as such. */
export function findUnplainDirective(config: SshConfig): string | undefined {
  return [...config].find(
    ([name, [value = ""]]) => !ANY_VALUE.has(name) && !PLAIN_VALUES.get(name)?.includes(value),
  )?.[0];
}
