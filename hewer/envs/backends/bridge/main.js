// Joins a server as one player. For each message of keys from Python, it answers with the next physics tick.
// It decides nothing: what to press, where to look and what the crosshair is on all come from Python.
'use strict'
globalThis.console = new console.Console(process.stderr) // the pipe carries frames alone, whatever a package prints
const mineflayer = require('mineflayer')
const { Hands } = require('./hands')
const { Inventory } = require('./inventory')
const { Land } = require('./land')
const { listen, send } = require('./pipe')
const { entitiesOf, playerOf } = require('./report')

const KEYS = ['forward', 'back', 'left', 'right', 'jump', 'sprint', 'sneak']
const SETTLING_TICKS = 100 // how long to wait for the chunks around the player, at a server that sends few
const UNVERIFIED = /unverified_username|Failed to verify username/
const ONLINE_ADVICE = '; set online-mode=false in its server.properties, or give the backend auth: microsoft'

class Bridge {
  constructor ({ lease, patience, ...settings }) {
    this.lease = lease
    // Left to catch up, physics runs two ticks at once, and no keys could be chosen between them.
    const own = { viewDistance: 5, maxCatchupTicks: 1, logErrors: false, onMsaCode: code => this.signIn(code) }
    const bot = this.bot = mineflayer.createBot({ ...settings, ...own })
    this.asked = this.settling = true
    this.ticks = this.late = this.idle = this.waited = 0
    this.ending = this.death = this.fault = null
    this.signingIn = false
    bot.on('kicked', reason => {
      const unverified = settings.auth === 'offline' && UNVERIFIED.test(JSON.stringify(reason))
      this.end(`kicked: ${this.plain(reason)}${unverified ? ONLINE_ADVICE : ''}`)
    })
    bot.on('error', error => this.end(`${this.signingIn ? 'the sign-in failed' : 'connection lost'}: ${error.code || error.message}`))
    bot.on('end', reason => this.end(`connection lost: ${reason}`))
    this.silence = setTimeout(() => {
      if (this.asked && !this.signingIn) this.end(`connection lost: ${this.awaited()}`)
    }, 1000 * patience)
    bot._client.once('session', () => {
      this.signingIn = false
      this.silence.refresh()
    })
    bot.once('inject_allowed', () => setImmediate(() => this.attach()))
  }

  // A first sign-in waits for a person, for as long as Microsoft's code lasts.
  signIn (code) {
    this.signingIn = true
    send({ sign_in: code.message, seconds: code.expires_in })
  }

  attach () {
    const bot = this.bot
    bot.lookAt = async () => {} // mineflayer's helpers would turn the head, which is Python's alone
    this.land = new Land(bot)
    const blame = fault => { this.fault ??= fault }
    this.inventory = new Inventory(bot, blame)
    this.hands = new Hands(bot, this.inventory, blame)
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
    if (message.settle) {
      this.death = this.fault = null
      this.hands.forget()
    }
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
    // Nobody is at the controls, perhaps for minutes, and a player that presses nothing sinks.
    if (this.idle >= this.lease) this.bot.setControlState('jump', Boolean(this.bot.entity.isInWater))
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
    const events = this.hands.news()
    for (const event of [events.removed, events.placed]) if (event) this.land.name(event[3], land.palette)
    const frame = { ...land, ...playerOf(this.bot), ...this.inventory.report(), entities: entitiesOf(this.bot) }
    if (this.death) frame.vitals[0] = 0
    send({ ...frame, ...events, death: this.death, fault: this.fault, ticks: this.ticks, late: this.late }, raw)
    this.ticks = this.late = 0
    this.fault = null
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
process.on('uncaughtException', error => {
  if (!bridge) throw error
  bridge.end(`bridge error: ${error.message}`)
})
listen(
  message => message.join ? (bridge = new Bridge(message.join)) : bridge.take(message),
  () => bridge ? bridge.leave() : process.exit()
)
