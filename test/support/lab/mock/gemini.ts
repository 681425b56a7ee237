import { type Format, split, toolFrom, type Wire } from "./format.js";

export const gemini: Format = {
  name: "gemini",
  path: /:(streamG|g)enerateContent$/,

  read: (body) => ({
    ...split(
      body.contents
        .flatMap((content: Wire) => (content.role === "model" ? [] : content.parts))
        .map((part: Wire) =>
          part.functionResponse ? { result: part.functionResponse.response } : { text: part.text ?? "" },
        ),
    ),
    tools: (body.tools ?? [])
      .flatMap((group: Wire) => group.functionDeclarations ?? [])
      .map((tool: Wire) => toolFrom(tool.name, tool.parametersJsonSchema ?? tool.parameters)),
    wantsTitle: false,
  }),

  write(reply, _model, tokens) {
    const part = "text" in reply ? reply : { functionCall: { name: reply.tool.name, args: reply.args } };
    const whole = {
      candidates: [{ index: 0, finishReason: "STOP", content: { role: "model", parts: [part] } }],
      usageMetadata: {
        promptTokenCount: tokens.input,
        cachedContentTokenCount: tokens.cached,
        candidatesTokenCount: tokens.output,
        totalTokenCount: tokens.input + tokens.output,
      },
    };
    return { whole, events: [whole] };
  },
};
