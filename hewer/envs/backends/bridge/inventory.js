// Hewer's inventory commands, as clicks in the game's windows. One that the game does not allow does nothing.
'use strict'
const { Vec3 } = require('vec3')

const REACH = 4.5
const PATIENCE = 100 // ticks, after which a command that the server has not answered is given up
const HOTBAR = 36
const WORN = { helmet: 'head', chestplate: 'torso', leggings: 'legs', boots: 'feet', shield: 'off-hand' }
const slotOf = item => item ? [item.name, item.count, item.durabilityUsed ?? 0] : null

class Inventory {
  constructor (bot) {
    this.bot = bot
    this.task = null
    this.box = null // the chest or furnace in use: its kind, block and window
    // A click can open a window that nobody asked for, such as a crafting table's.
    bot.on('windowOpen', window => { if (!this.task) bot.closeWindow(window) })
    bot.on('windowClose', window => { if (this.box?.window === window) this.box = null })
  }

  get busy () {
    return this.task !== null
  }

  tick () {
    if (this.task && ++this.task.ticks > PATIENCE) this.task = null
    if (!this.task && this.box && this.away(this.box.block.position) > REACH) this.shut()
  }

  begin (work) {
    if (this.task) return
    const task = this.task = { ticks: 0 }
    work().catch(error => console.error(error.message)).finally(() => { if (this.task === task) this.task = null })
  }

  obey (verb, name, amount) {
    const item = this.bot.registry.itemsByName[name]
    if (item) this.begin(() => this[verb](item, amount || item.stackSize))
  }

  // From the eyes to the nearest point of a cell.
  away (cell) {
    const gap = this.bot.entity.position.offset(-0.5, 1.62 - 0.5, -0.5).minus(cell).abs().offset(-0.5, -0.5, -0.5)
    return gap.max(new Vec3(0, 0, 0)).norm()
  }

  nearest (name) {
    const cells = this.bot.findBlocks({ matching: this.bot.registry.blocksByName[name].id, maxDistance: 8, count: 32 })
    const [cell] = cells.filter(at => this.away(at) <= REACH).sort((a, b) => this.away(a) - this.away(b))
    return cell ? this.bot.blockAt(cell) : null
  }

  async shut () {
    const window = this.bot.currentWindow
    this.box = null
    if (window) await this.bot.closeWindow(window)
  }

  async open (kind, block = null) {
    if (this.box?.kind === kind && (!block || block.position.equals(this.box.block.position))) return this.box.window
    block ??= this.nearest(kind)
    if (!block) return null
    await this.shut()
    const window = await (kind === 'chest' ? this.bot.openContainer(block) : this.bot.openFurnace(block))
    this.box = { kind, block, window }
    return window
  }

  // The player's 36 slots, hotbar first. While a window is open, only that window is kept up to date.
  pockets () {
    const window = this.bot.currentWindow ?? this.bot.inventory
    const slots = window.slots.slice(window.inventoryStart, window.inventoryEnd)
    return [...slots.slice(27), ...slots.slice(0, 27)]
  }

  held (item, most) {
    return Math.min(this.pockets().reduce((n, slot) => n + (slot?.type === item.id ? slot.count : 0), 0), most)
  }

  async craft (item) {
    const bot = this.bot
    await this.shut()
    const [simple] = bot.recipesFor(item.id, null, 1, null)
    const table = simple ? null : this.nearest('crafting_table')
    const recipe = simple ?? (table && bot.recipesFor(item.id, null, 1, table)[0])
    if (recipe) await bot.craft(recipe, 1, table)
  }

  async equip (item) {
    const bot = this.bot
    const slot = this.pockets().findIndex(held => held?.type === item.id)
    const worn = WORN[item.name.split('_').pop()]
    if (slot < 0 || (!worn && bot.heldItem?.type === item.id)) return
    if (slot < 9 && !worn) return bot.setQuickBarSlot(slot)
    await this.shut()
    await (worn ? bot.equip(item.id, worn) : bot.moveSlotItem(slot, HOTBAR + bot.quickBarSlot))
  }

  async discard (item, most) {
    if (this.held(item, most)) await this.bot.toss(item.id, null, this.held(item, most))
  }

  // The game has no handing over. The item is thrown as the player faces, if another is near enough to take it.
  async give (item, most) {
    const taker = this.bot.nearestEntity(entity => entity.type === 'player')
    if (taker && taker.position.distanceTo(this.bot.entity.position) <= REACH) await this.discard(item, most)
  }

  async smelt (item, most) {
    if (this.held(item, most)) await (await this.open('furnace'))?.putInput(item.id, null, this.held(item, most))
  }

  async fuel (item, most) {
    if (this.held(item, most)) await (await this.open('furnace'))?.putFuel(item.id, null, this.held(item, most))
  }

  async deposit (item, most) {
    if (this.held(item, most)) await (await this.open('chest'))?.deposit(item.id, null, this.held(item, most))
  }

  async withdraw (item, most) {
    for (const kind of new Set([this.box?.kind ?? 'chest', 'chest', 'furnace'])) {
      const window = await this.open(kind)
      const stacks = window?.slots.slice(0, window.inventoryStart).filter(slot => slot?.type === item.id) ?? []
      if (!stacks.length) continue
      // A furnace gives whole stacks, and its product before its fuel.
      if (kind === 'furnace') return this.bot.putAway(stacks.pop().slot)
      return window.withdraw(item.id, null, Math.min(stacks.reduce((n, slot) => n + slot.count, 0), most))
    }
  }

  report () {
    const own = this.bot.inventory.slots
    const slots = [...this.pockets(), own[5], own[6], own[7], own[8], own[45]].map(slotOf)
    if (!this.box) return { slots, container: null }
    const { kind, window } = this.box
    const burn = Math.min(Math.round(20 * (window.fuelSeconds ?? 0)), 20000)
    const cooked = Math.round(200 * (window.progress ?? 0))
    return { slots, container: [kind, window.slots.slice(0, window.inventoryStart).map(slotOf), burn, cooked] }
  }
}

module.exports = { Inventory }
