// Frames as in pipe.py: two lengths, JSON, and raw bytes.
'use strict'

function send (message, raw = []) {
  const text = Buffer.from(JSON.stringify(message))
  const lengths = Buffer.alloc(8)
  lengths.writeUInt32LE(text.length, 0)
  lengths.writeUInt32LE(raw.reduce((total, part) => total + part.length, 0), 4)
  process.stdout.write(Buffer.concat([lengths, text, ...raw]))
}

function listen (onMessage, onClose) {
  let held = Buffer.alloc(0)
  process.stdin.on('data', data => {
    held = Buffer.concat([held, data])
    while (held.length >= 8 && held.length >= 8 + held.readUInt32LE(0)) {
      const end = 8 + held.readUInt32LE(0)
      const text = held.toString('utf8', 8, end)
      held = held.subarray(end)
      onMessage(JSON.parse(text))
    }
  })
  process.stdin.on('close', onClose)
  process.stdout.on('error', onClose)
}

module.exports = { listen, send }
