// Keeps Python's copy of the chunks around the player true. Blocks go as the game's own state numbers.
'use strict'
const { Vec3 } = require('vec3')

const RADIUS = 4
const HEIGHT = 128
const SQUARE = []
for (let x = -RADIUS; x <= RADIUS; x++) for (let z = -RADIUS; z <= RADIUS; z++) SQUARE.push([x, z])
SQUARE.sort((a, b) => Math.hypot(...a) - Math.hypot(...b))

class Land {
  constructor (bot) {
    this.bot = bot
    this.Block = require('prismarine-block')(bot.registry)
    this.sent = new Map() // by "x,z", the column that Python has
    this.named = new Uint8Array(65536)
    this.changed = new Map()
    bot.on('blockUpdate', (_, block) => {
      if (block && this.sent.has(`${block.position.x >> 4},${block.position.z >> 4}`)) {
        this.changed.set(String(block.position), block.position)
      }
    })
  }

  around () {
    const { x, z } = this.bot.entity.position.floored()
    return SQUARE.map(([dx, dz]) => [(x >> 4) + dx, (z >> 4) + dz])
  }

  surrounded () {
    return this.around().slice(0, 25).every(([x, z]) => this.bot.world.getColumn(x, z))
  }

  name (state, palette) {
    if (!this.named[state]) {
      const block = this.Block.fromStateId(state, 0)
      palette.push([state, block.name, block.getProperties(), block.boundingBox === 'block'])
      this.named[state] = 1
    }
    return state
  }

  read (column, palette) {
    const states = new Uint16Array(256 * HEIGHT)
    const at = new Vec3(0, 0, 0)
    for (let n = 0; n < states.length; n++) {
      states[n] = this.name(column.getBlockStateId(at.set(n & 15, n >> 8, n >> 4 & 15)), palette)
    }
    return Buffer.from(states.buffer)
  }

  // What has changed since the last call, with at most so many whole chunks besides those next to the player.
  news (most) {
    const news = { palette: [], forget: [], chunks: [], raw: [], changes: [] }
    const around = this.around()
    const [[cx, cz]] = around
    for (const key of this.sent.keys()) {
      const [x, z] = key.split(',').map(Number)
      if (Math.max(Math.abs(x - cx), Math.abs(z - cz)) > RADIUS + 1) {
        news.forget.push([x, z])
        this.sent.delete(key)
      }
    }
    around.forEach(([x, z], rank) => {
      const column = this.bot.world.getColumn(x, z)
      if (column && column !== this.sent.get(`${x},${z}`) && (rank < 9 || news.chunks.length < most)) {
        news.chunks.push([x, z])
        news.raw.push(this.read(column, news.palette))
        this.sent.set(`${x},${z}`, column)
      }
    })
    for (const at of this.changed.values()) {
      const block = this.bot.blockAt(at, false)
      if (block) news.changes.push([at.x, at.y, at.z, this.name(block.stateId, news.palette)])
    }
    this.changed.clear()
    return news
  }
}

module.exports = { Land }
