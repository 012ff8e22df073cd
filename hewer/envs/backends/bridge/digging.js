// Digs blocks, and counts one as removed only when the server says that it has gone.
// mineflayer's own dig ends on a timer and clears the block itself, whatever the server makes of it.
'use strict'

const [START, CANCEL, FINISH] = [0, 1, 2]
const PAUSE = 5 // ticks between two blocks, as in the game
const PATIENCE = 200 // ticks after which a block that has been dug, and still stands, counts as refused

class Digging {
  // `removed` is given each block that goes, and `blame` anything that is the server's fault.
  constructor (bot, removed, blame) {
    this.bot = bot
    this.blame = blame
    this.now = null
    this.pause = 0
    this.awaited = new Map() // by cell, the blocks that have been dug and the ticks since
    bot.on('blockUpdate', (before, after) => {
      const dug = after && this.awaited.get(String(after.position))
      if (!dug || after.type === dug.block.type) return
      this.awaited.delete(String(after.position))
      removed(dug.block)
    })
    // Until 1.19 this holds the block as it now is, and may be all that the digger is told.
    bot._client.on('acknowledge_player_digging', ({ location, block, status, successful }) => {
      const cell = location && bot.entity.position.clone().set(location.x, location.y, location.z)
      if (!cell || status === CANCEL) return
      if (status === FINISH) bot._updateBlockState(cell, block)
      const ours = this.now?.block.position.equals(cell) || this.awaited.has(String(cell))
      if (ours && status === START && !successful && bot.blockAt(cell)?.name !== 'air') this.refused(cell)
    })
  }

  refused (cell) {
    this.awaited.delete(String(cell))
    this.blame(`the server does not let the player dig at ${cell.toArray().join(' ')}; set spawn-protection=0 and gamemode=survival in its server.properties`)
  }

  tick () {
    this.pause--
    if (this.now && this.now.ticks++ % 7 === 0) this.bot.swingArm()
    for (const dug of this.awaited.values()) {
      // A block that is out of sight tells nothing.
      if (!this.bot.blockAt(dug.block.position)) this.awaited.delete(String(dug.block.position))
      else if (++dug.ticks > PATIENCE) this.refused(dug.block.position)
    }
  }

  tell (status, block) {
    this.bot._client.write('block_dig', { status, location: block.position, face: 1, sequence: 0 })
  }

  // Go on with this block, turn to it, or with none, stop.
  aim (block) {
    const tool = this.bot.heldItem?.type
    const now = this.now
    if (now && !(block?.position.equals(now.block.position) && block.type === now.block.type && tool === now.tool)) {
      clearTimeout(now.timer)
      this.tell(CANCEL, now.block)
      this.now = null
    }
    if (!block || this.now || this.pause > 0 || block.name === 'air') return
    const takes = this.bot.digTime(block)
    if (takes === Infinity) return
    this.now = { block, tool, takes, began: Date.now(), ticks: 0, timer: setTimeout(() => this.finish(), takes) }
    if (takes <= 50) this.expect(block) // which the server breaks at the first touch
    this.tell(START, block)
  }

  expect (block) {
    if (!this.awaited.has(String(block.position))) this.awaited.set(String(block.position), { block, ticks: 0 })
  }

  finish () {
    const { block, takes } = this.now
    this.now = null
    this.pause = takes > 50 ? PAUSE : 0
    if (this.bot.blockAt(block.position)?.type !== block.type) return
    this.expect(block)
    this.tell(FINISH, block)
  }

  // The cell, and how much of it is done.
  get progress () {
    const now = this.now
    return now && [now.block.position.toArray(), Math.min((Date.now() - now.began) / Math.max(now.takes, 1), 1)]
  }
}

module.exports = { Digging }
