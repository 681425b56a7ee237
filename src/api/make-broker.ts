import { Broker, type BrokerOptions } from "../broker/broker.js";

/** A broker whose runs get a token for the board, if that has an address. The command and the library share it. */
export function makeBroker(options: BrokerOptions): Broker {
  const broker = new Broker(options);
  broker.beforeLaunch = async (launch) => {
    const { board } = await broker.settings();
    return board.url || board.run_url ? (await import("../board/runs.js")).admitRun(broker, launch) : undefined;
  };
  return broker;
}
