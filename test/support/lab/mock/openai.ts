import { type Format, newId, split, textsOf, toolFrom, type Wire } from "./format.js";

function userTexts(message: Wire): { text: string }[] {
  return message.role === "user" ? textsOf(message.content).map((text) => ({ text })) : [];
}

export const responses: Format = {
  name: "responses",
  path: /\/responses$/,

  read(body) {
    const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
    return {
      ...split(
        items.flatMap((item: Wire) => (item.type?.endsWith("_output") ? { result: item.output } : userTexts(item))),
      ),
      tools: (body.tools ?? []).flatMap(
        (tool: Wire) =>
          tool.tools?.map((member: Wire) => toolFrom(member.name, member.parameters, tool.name)) ??
          toolFrom(tool.name ?? tool.type, tool.parameters),
      ),
      wantsTitle: Boolean(body.text?.format?.schema?.properties?.title),
    };
  },

  write(reply, model, tokens) {
    const item =
      "text" in reply
        ? { type: "message", id: newId("msg"), role: "assistant", content: [{ type: "output_text", text: reply.text }] }
        : {
            type: "function_call",
            id: newId("fc"),
            call_id: newId("call"),
            name: reply.tool.name,
            namespace: reply.tool.namespace,
            arguments: JSON.stringify(reply.args),
          };
    const usage = {
      input_tokens: tokens.input,
      input_tokens_details: { cached_tokens: tokens.cached },
      output_tokens: tokens.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens.input + tokens.output,
    };
    const whole = { id: newId("resp"), object: "response", status: "completed", model, output: [item], usage };
    return {
      whole,
      events: [
        { type: "response.created", response: { id: whole.id } },
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: whole },
      ],
    };
  },
};

export const chat: Format = {
  name: "chat",
  path: /\/chat\/completions$/,

  read: (body) => ({
    ...split(
      body.messages.flatMap((item: Wire) => (item.role === "tool" ? { result: item.content } : userTexts(item))),
    ),
    tools: (body.tools ?? []).map((tool: Wire) =>
      toolFrom(tool.function?.name ?? tool.type, tool.function?.parameters),
    ),
    wantsTitle: Boolean(body.response_format?.json_schema?.schema?.properties?.title),
  }),

  write(reply, model, tokens) {
    const call = "tool" in reply && { name: reply.tool.name, arguments: JSON.stringify(reply.args) };
    const message =
      "text" in reply
        ? { role: "assistant", content: reply.text }
        : { role: "assistant", tool_calls: [{ index: 0, id: newId("call"), type: "function", function: call }] };
    const finish_reason = call ? "tool_calls" : "stop";
    const usage = {
      prompt_tokens: tokens.input,
      prompt_tokens_details: { cached_tokens: tokens.cached },
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    const common = { id: newId("chatcmpl"), created: Math.floor(Date.now() / 1000), model };
    const chunk = { ...common, object: "chat.completion.chunk" };
    return {
      whole: { ...common, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
      events: [
        { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
        { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
        "[DONE]",
      ],
    };
  },
};
