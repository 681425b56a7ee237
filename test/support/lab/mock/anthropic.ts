import { type Format, newId, split, toolFrom, type Wire } from "./format.js";

export const anthropic: Format = {
  name: "anthropic",
  path: /\/messages$/,

  read(body) {
    const blocks = body.messages
      .filter((message: Wire) => message.role === "user")
      .flatMap(({ content }: Wire) => (typeof content === "string" ? [{ text: content }] : content));
    return {
      ...split(
        blocks.map((block: Wire) =>
          block.type === "tool_result" ? { result: block.content } : { text: block.text ?? "" },
        ),
      ),
      tools: (body.tools ?? []).map((tool: Wire) => toolFrom(tool.name, tool.input_schema)),
      wantsTitle: Boolean(body.output_config?.format?.schema?.properties?.title),
    };
  },

  write(reply, model, tokens) {
    const usage = {
      input_tokens: tokens.input - tokens.cached,
      cache_read_input_tokens: tokens.cached,
      cache_creation_input_tokens: 0,
      output_tokens: tokens.output,
    };
    const message = { id: newId("msg"), type: "message", role: "assistant", model, usage };
    const { block, empty, delta, stop_reason } =
      "text" in reply
        ? {
            block: { type: "text", text: reply.text },
            empty: { text: "" },
            delta: { type: "text_delta", text: reply.text },
            stop_reason: "end_turn",
          }
        : {
            block: { type: "tool_use", id: newId("toolu"), name: reply.tool.name, input: reply.args },
            empty: { input: {} },
            delta: { type: "input_json_delta", partial_json: JSON.stringify(reply.args) },
            stop_reason: "tool_use",
          };
    return {
      whole: { ...message, content: [block], stop_reason },
      events: [
        { type: "message_start", message: { ...message, content: [], stop_reason: null } },
        { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: tokens.output } },
        { type: "message_stop" },
      ],
    };
  },
};
