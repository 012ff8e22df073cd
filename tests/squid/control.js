// A test's line to its server: each line of JSON on a loopback socket is a request, and gets one in answer.
'use strict'
const net = require('net')
const readline = require('readline')

// Tells the test the server's port, and serves it until it hangs up.
async function serve (port, requests) {
  const line = net.connect({ host: '127.0.0.1', port: Number(process.argv[2]), noDelay: true })
  const answer = value => line.write(JSON.stringify(value ?? null) + '\n')
  answer(port)
  for await (const text of readline.createInterface({ input: line })) {
    const [name, argument] = JSON.parse(text)
    answer(await requests[name](argument))
  }
  process.exit()
}

module.exports = { serve }
