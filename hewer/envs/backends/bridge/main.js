// Joins a server as one player. For each message of keys from Python, it answers with the next physics tick.
// It decides nothing: what to press, where to look and what the crosshair is on all come from Python.
'use strict'
const mineflayer = require('mineflayer')
const { Hands } = require('./hands')
const { Inventory } = require('./inventory')
const { Land } = require('./land')
const { listen, send } = require('./pipe')
const { entitiesOf, playerOf } = require('./report')

const KEYS = ['forward', 'back', 'left', 'right', 'jump', 'sprint', 'sneak']
const SETTLING_TICKS = 100 // how long to wait for the chunks around the player, at a server that sends few

class Bridge {
  constructor ({ lease, patience, ...settings }) {
    this.lease = lease
    // Left to catch up, physics runs two ticks at once, and no keys could be chosen between them.
    const bot = this.bot = mineflayer.createBot({ ...settings, viewDistance: 5, maxCatchupTicks: 1, logErrors: false })
    this.asked = this.settling = true
    this.ticks = this.late = this.idle = this.waited = 0
    this.ending = this.death = null
    bot.on('kicked', reason => this.end(`kicked: ${this.plain(reason)}`))
    bot.on('error', error => this.end(`connection lost: ${error.code || error.message}`))
    bot.on('end', reason => this.end(`connection lost: ${reason}`))
    this.silence = setTimeout(() => this.asked && this.end(`connection lost: ${this.awaited()}`), 1000 * patience)
    bot.once('inject_allowed', () => setImmediate(() => this.attach()))
  }

  attach () {
    const bot = this.bot
    bot.lookAt = async () => {} // mineflayer's helpers would turn the head, which is Python's alone
    this.land = new Land(bot)
    this.inventory = new Inventory(bot)
    this.hands = new Hands(bot, this.inventory)
    bot.on('physicsTick', () => this.tick())
    bot.on('message', ({ translate, with: names }) => {
      if (translate?.startsWith('death.') && String(names?.[0]) === bot.username) this.cause = translate.split('.').pop()
    })
    bot.on('death', () => {
      this.release()
      this.death = this.cause ?? 'unknown'
      this.cause = null
      if (this.asked && this.joined) this.answer()
    })
  }

  awaited () {
    const bot = this.bot
    if (!bot.entity?.position || bot.health === undefined) return 'the server did not let the player in'
    return bot.blockAt(bot.entity.position) ? 'the player has not been brought to life' : 'the server sent no chunk where the player is'
  }

  plain (reason) {
    try {
      return require('prismarine-chat')(this.bot.registry).fromNotch(reason).toString()
    } catch {
      return JSON.stringify(reason)
    }
  }

  end (why) {
    this.ending ??= why
    if (this.asked) send({ ended: this.ending })
    this.asked = false
  }

  release () {
    this.bot.clearControlStates()
    this.hands.apply({})
  }

  take (message) {
    const bot = this.bot
    this.asked = true
    this.silence.refresh()
    if (this.ending) return this.end()
    this.settling = message.settle
    if (message.settle) this.death = null
    if (this.death) return this.answer()
    this.idle = 0
    for (const key of KEYS) bot.setControlState(key, Boolean(message.keys?.includes(key)))
    if (message.look) bot.look(Math.PI - message.look[0] * Math.PI / 180, -message.look[1] * Math.PI / 180, true)
    if (message.hotbar !== undefined) bot.setQuickBarSlot(message.hotbar)
    for (const line of message.say ?? []) bot.chat(line)
    if (message.command) this.inventory.obey(...message.command)
    this.hands.apply(message)
  }

  tick () {
    if (this.ending || !this.bot.isAlive) return
    this.ticks++
    if (!this.asked) this.late++
    if (++this.idle === this.lease) this.release()
    this.hands.tick()
    this.inventory.tick()
    // A command or a click takes a real server some ticks, and a controller expects its result in the next frame.
    if (!this.asked || this.inventory.busy || this.hands.busy) return
    if (this.bot.health === undefined) return
    if (this.settling && !this.land.surrounded() && this.waited++ < SETTLING_TICKS) return
    this.answer()
  }

  answer () {
    const { raw, ...land } = this.land.news(this.settling ? Infinity : 2)
    const { removed, placed, digging } = this.hands.news()
    for (const event of [removed, placed]) if (event) this.land.name(event[3], land.palette)
    const frame = { ...land, ...playerOf(this.bot), ...this.inventory.report(), entities: entitiesOf(this.bot) }
    if (this.death) frame.vitals[0] = 0
    send({ ...frame, removed, placed, digging, death: this.death, ticks: this.ticks, late: this.late }, raw)
    this.ticks = this.late = 0
    this.asked = false
    this.joined = true
  }

  leave () {
    if (this.joined && !this.ending) {
      this.release()
      this.bot.quit()
    }
    setTimeout(() => process.exit(), this.ending ? 0 : 100)
  }
}

let bridge = null
console.log = console.error // the pipe carries frames alone
process.on('uncaughtException', error => {
  if (!bridge) throw error
  bridge.end(`bridge error: ${error.message}`)
})
listen(
  message => message.join ? (bridge = new Bridge(message.join)) : bridge.take(message),
  () => bridge ? bridge.leave() : process.exit()
)
