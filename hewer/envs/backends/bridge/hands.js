// The two mouse buttons. Python names what each falls on: a cell and its face, an entity, or the item in the hand.
'use strict'
const { Vec3 } = require('vec3')

const DIG_PAUSE = 5
const USE_PAUSE = 4
const ANSWER_TICKS = 4 // how long a frame may wait for the server to answer a click
const nothing = () => {}
const eventOf = block => [block.position.x, block.position.y, block.position.z, block.stateId]

class Hands {
  constructor (bot, inventory) {
    this.bot = bot
    this.inventory = inventory
    this.last = {}
    this.digPause = this.usePause = 0
    this.dig = this.click = this.removed = this.placed = null
    bot.on('blockUpdate', (before, after) => {
      if (!this.click?.cells.some(cell => after?.position.equals(cell)) || before?.stateId === after.stateId) return
      if (before?.type !== after.type && after.name !== 'air') this.placed = eventOf(after)
      this.click = null
    })
  }

  get busy () {
    return this.click !== null
  }

  tick () {
    this.digPause--
    this.usePause--
    if (this.click && --this.click.ticks < 0) this.click = null
  }

  apply ({ attack, use }) {
    this.attack(attack, !this.last.attack)
    this.use(use, !this.last.use)
    this.last = { attack, use }
  }

  attack (target, pressed) {
    const bot = this.bot
    const block = target?.cell && bot.blockAt(new Vec3(...target.cell))
    const tool = bot.heldItem?.type
    if (this.dig && !(block && block.position.equals(this.dig.block.position) && tool === this.dig.tool)) {
      this.dig = null
      bot.stopDigging()
    }
    if (block && !this.dig && this.digPause <= 0 && block.name !== 'air') {
      const dig = this.dig = { block, tool, began: Date.now(), takes: bot.digTime(block) }
      bot.dig(block, 'ignore').then(() => {
        this.removed = eventOf(block)
        this.digPause = dig.takes > 50 ? DIG_PAUSE : 0
      }, nothing).finally(() => { if (this.dig === dig) this.dig = null })
    } else if (target && pressed && !block) {
      const entity = bot.entities[target.entity]
      entity ? bot.attack(entity) : bot.swingArm()
    }
  }

  use (target, pressed) {
    const bot = this.bot
    if (this.last.use?.item && !target?.item) bot.deactivateItem()
    if (target?.item) {
      if (!this.last.use?.item) bot.activateItem()
    } else if (target && !this.dig && (pressed || this.usePause <= 0)) {
      this.usePause = USE_PAUSE
      const block = target.cell && bot.blockAt(new Vec3(...target.cell))
      if (bot.entities[target.entity]) {
        bot.useOn(bot.entities[target.entity])
      } else if (block && target.opens) {
        this.inventory.begin(() => this.inventory.open(target.opens, block))
      } else if (block) {
        const face = new Vec3(...target.face)
        this.click = { cells: [block.position, block.position.plus(face)], ticks: ANSWER_TICKS }
        bot.activateBlock(block, face, face.scaled(0.5).offset(0.5, 0.5, 0.5)).catch(nothing)
      }
    }
  }

  news () {
    const { removed, placed, dig } = this
    this.removed = this.placed = null
    const done = dig && Math.min((Date.now() - dig.began) / Math.max(dig.takes, 1), 1)
    return { removed, placed, digging: dig && [eventOf(dig.block).slice(0, 3), done] }
  }
}

module.exports = { Hands }
