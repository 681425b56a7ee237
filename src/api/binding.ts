import type { Broker } from "../broker/broker.js";
import type { Located } from "../broker/threads/resolve.js";
import { untilAborted } from "../core/abort.js";
import { toMooringError } from "../core/errors.js";

type UseCase<Args extends unknown[], Result> = (broker: Broker, ...args: Args) => Promise<Result>;

/**
 * Makes use cases into methods of one call's API. Each is loaded when it is first called, which keeps a command's
 * start short. A method fails with a `MooringError`, or, as soon as the call is cancelled, with the signal's reason.
 */
export class Binding {
  constructor(private readonly broker: Broker) {}

  to<Args extends unknown[], Result>(load: () => Promise<UseCase<Args, Result>>): (...args: Args) => Promise<Result> {
    return (...args) => this.run(async () => (await load())(this.broker, ...args));
  }

  /** For a use case on one thread, which the method takes by name. One that may destroy it waits for every host. */
  toThread<Args extends unknown[], Result>(
    load: () => Promise<UseCase<[Located, ...Args], Result>>,
    mayDestroy: (...args: NoInfer<Args>) => boolean | undefined = () => false,
  ): (thread: string, ...args: Args) => Promise<Result> {
    const { broker } = this;
    return (name, ...args) =>
      this.run(async () => {
        const { resolveThread } = await import("../broker/threads/resolve.js");
        const locating = resolveThread(broker, name, { destructive: mayDestroy(...args) });
        // The use case loads while the host looks for the thread.
        await Promise.race([broker.state.links.loggedIn, locating]);
        const [located, useCase] = await Promise.all([locating, load()]);
        return useCase(broker, located, ...args);
      });
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this.broker.context;
    signal?.throwIfAborted();
    try {
      return await untilAborted(work(), signal);
    } catch (error) {
      signal?.throwIfAborted();
      throw toMooringError(error);
    }
  }
}
