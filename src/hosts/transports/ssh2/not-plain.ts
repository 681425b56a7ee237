/** Why a login is not ssh2's plain case, and what OpenSSH should know when it takes over. */
export class NotPlain extends Error {
  /** False once the host has refused every key: offering them again would be a second failed login. */
  readonly offerKeys: boolean;
  /** Whether only an answer to a prompt can get further. */
  readonly needsPerson: boolean;

  constructor(why: string, { offerKeys = true, needsPerson = false } = {}) {
    super(why);
    this.offerKeys = offerKeys;
    this.needsPerson = needsPerson;
  }
}
