// The two mouse buttons. Python names what each falls on: a cell and its face, an entity, or the item in the hand.
'use strict'
const { Vec3 } = require('vec3')
const { Digging } = require('./digging')

const USE_PAUSE = 4
const ANSWER_TICKS = 4 // how long a frame may wait for the server to answer a click
const LATE_TICKS = 40 // how long after a click or a blow the server's answer still belongs to it
const UNPLACED = /^(\w*_)?air$|^water$|^lava$/ // what comes to a cell by itself
const nothing = () => {}
const eventOf = block => [block.position.x, block.position.y, block.position.z, block.stateId]

class Hands {
  constructor (bot, inventory, blame) {
    this.bot = bot
    this.inventory = inventory
    this.last = {}
    this.usePause = 0
    this.clicks = [] // those that the server has not answered
    this.blows = new Map() // by entity, the ticks since a blow that has not been seen to land
    this.lastHurtByUs = new Set()
    this.forget()
    this.digging = new Digging(bot, block => this.removed.push(eventOf(block)), blame)
    bot.on('blockUpdate', (before, after) => this.changed(before, after))
    bot.on('entityHurt', (entity, source) => this.hurt(entity, source))
    bot.on('entityDead', entity => {
      if (this.blows.delete(entity.id) || this.lastHurtByUs.has(entity.id)) this.killed.push([entity.id, entity.name])
      this.lastHurtByUs.delete(entity.id)
    })
    bot.on('entityGone', entity => this.lastHurtByUs.delete(entity.id))
  }

  // Events wait their turn, since a frame holds one of each kind and Python may be late.
  forget () {
    this.removed = []
    this.placed = []
    this.killed = []
    this.opened = false
  }

  changed (before, after) {
    const click = after && this.clicks.find(({ cells }) => cells.some(cell => after.position.equals(cell)))
    if (!click || before?.stateId === after.stateId) return
    if (click.item && before?.type !== after.type && !UNPLACED.test(after.name)) this.placed.push([...eventOf(after), click.item])
    this.clicks = this.clicks.filter(other => other !== click)
  }

  // A server names who hurt an entity only from 1.19.4. Before that, it is whoever has just struck it.
  hurt (entity, source) {
    if (!entity) return
    const struck = this.blows.delete(entity.id)
    const ours = source ? source === this.bot.entity : struck
    ours ? this.lastHurtByUs.add(entity.id) : this.lastHurtByUs.delete(entity.id)
  }

  get busy () {
    return this.clicks.some(click => click.ticks <= ANSWER_TICKS)
  }

  tick () {
    this.usePause--
    this.digging.tick()
    this.clicks = this.clicks.filter(click => ++click.ticks <= LATE_TICKS)
    for (const [id, ticks] of this.blows) ticks < LATE_TICKS ? this.blows.set(id, ticks + 1) : this.blows.delete(id)
  }

  apply ({ attack, use }) {
    this.attack(attack, !this.last.attack)
    this.use(use, !this.last.use)
    this.last = { attack, use }
  }

  attack (target, pressed) {
    const { bot, inventory } = this
    const block = target?.cell && bot.blockAt(new Vec3(...target.cell))
    // mineflayer learns what an open window has put in the hand, and so how long a dig takes, when the window closes.
    if (block && bot.heldItem?.type !== inventory.inHand?.type) return inventory.shut()
    this.digging.aim(block)
    if (!target || !pressed || block) return
    const entity = bot.entities[target.entity]
    if (!entity) return bot.swingArm()
    this.blows.set(entity.id, 0)
    bot.attack(entity)
  }

  use (target, pressed) {
    const bot = this.bot
    if (this.last.use?.item && !target?.item) bot.deactivateItem()
    if (target?.item) {
      if (!this.last.use?.item) bot.activateItem()
    } else if (target && !this.digging.now && (pressed || this.usePause <= 0)) {
      this.usePause = USE_PAUSE
      const block = target.cell && bot.blockAt(new Vec3(...target.cell))
      if (bot.entities[target.entity]) {
        bot.useOn(bot.entities[target.entity])
      } else if (block && target.opens) {
        this.inventory.begin(async () => { this.opened = await this.inventory.open(target.opens, block) })
      } else if (block) {
        const face = new Vec3(...target.face)
        this.clicks.push({ cells: [block.position, block.position.plus(face)], ticks: 0, item: this.inventory.inHand?.name })
        bot.activateBlock(block, face, face.scaled(0.5).offset(0.5, 0.5, 0.5)).catch(nothing)
      }
    }
  }

  news () {
    const [removed, placed, killed] = [this.removed, this.placed, this.killed].map(events => events.shift() ?? null)
    const opened = this.opened
    this.opened = false
    return { removed, placed, killed, opened, digging: this.digging.progress }
  }
}

module.exports = { Hands }
