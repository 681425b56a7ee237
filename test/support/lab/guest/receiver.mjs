// A webhook on port 8080 that prints each request as a line of JSON. The start of the path says how it answers.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

let hasFailed = false;

createServer(async (request, response) => {
  const { method, url: path, headers } = request;
  console.log(JSON.stringify({ method, path, headers, body: await text(request) }));
  if (path.startsWith("/hang")) return;
  if (path.startsWith("/moved")) response.writeHead(302, { location: "/elsewhere" });
  if (path.startsWith("/flaky") && !hasFailed) {
    hasFailed = true;
    response.writeHead(503);
  }
  response.end();
}).listen(8080, () => console.error("listening"));
