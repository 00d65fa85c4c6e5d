// The thinnest stand-in for API Gateway: it ends TLS, and hands the artifact an event.
const { createServer } = require('node:https');

const { ARTIFACT, CERT, KEY, PORT } = process.env;

import(ARTIFACT).then(({ handler }) => {
  // Without an empty `ca`, Node would first load every public root.
  // Node would also close a connection after five idle seconds, just as a caller may reuse it.
  createServer({ cert: CERT, key: KEY, ca: [], keepAliveTimeout: 0 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', async () => {
      const { statusCode, headers, body } = await handler({
        version: '2.0',
        rawPath: request.url,
        headers: request.headers,
        requestContext: { domainName: 'localhost', http: { method: request.method } },
        body: Buffer.concat(chunks).toString(),
        isBase64Encoded: false,
      });
      response.writeHead(statusCode, headers).end(body);
    });
  }).listen(Number(PORT), '127.0.0.1');
});
