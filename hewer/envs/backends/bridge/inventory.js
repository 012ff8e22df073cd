// Hewer's inventory commands, as clicks in the game's windows. One that the game does not allow does nothing.
'use strict'
const { Vec3 } = require('vec3')
const { craft } = require('./crafting')
const { Windows, count } = require('./windows')

const REACH = 4.5
const HOTBAR = 36
const WORN = { helmet: 'head', chestplate: 'torso', leggings: 'legs', boots: 'feet', shield: 'off-hand' }
const [INPUT, FUEL] = [[0, 1], [1, 2]]
const [BURN, COOKED] = [0, 2] // among a furnace's numbers
const UNANSWERED = /didn't respond|did not fire/ // how mineflayer words a timeout
const slotOf = item => item ? [item.name, item.count, item.durabilityUsed ?? 0] : null

class Inventory {
  // `blame` is told of anything that is the server's fault.
  constructor (bot, blame) {
    this.bot = bot
    this.blame = blame
    this.windows = new Windows(bot)
    this.waiting = 0 // pieces of work that have not ended
    this.queue = Promise.resolve()
    this.box = null // the chest or furnace in use: its kind, block and window
    // A click can open a window that nobody asked for, such as a crafting table's.
    bot.on('windowOpen', () => this.shut())
    bot.on('windowClose', window => { if (this.box?.window === window) this.box = null })
  }

  get busy () {
    return this.waiting > 0
  }

  tick () {
    if (this.box && this.away(this.box.block.position) > REACH) this.shut()
  }

  shut () {
    if (!this.busy) this.begin(() => this.windows.close())
  }

  // One piece of work at a time, since two would share the cursor. Each of its waits has a limit.
  begin (work) {
    const failed = error => {
      if (UNANSWERED.test(error.message)) this.blame('the server left a click in a window unanswered')
      console.error(error.message)
    }
    this.waiting++
    this.queue = this.queue.then(work).catch(failed).then(() => this.windows.tidy()).catch(failed).then(() => this.waiting--)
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

  // Keep the container in use if it will do, or else open this block or the nearest. Returns whether one is open.
  async open (kind, block = null) {
    if (this.box?.kind === kind && (!block || block.position.equals(this.box.block.position))) return true
    block ??= this.nearest(kind)
    const window = block && await this.windows.open(block)
    if (window) this.box = { kind, block, window }
    return Boolean(window)
  }

  // The player's 36 slots, hotbar first. While a window is open, only that window is kept up to date.
  carried () {
    const slots = this.windows.slots(this.windows.mine)
    return [...slots.slice(27), ...slots.slice(0, 27)]
  }

  get inHand () {
    return this.carried()[this.bot.quickBarSlot]
  }

  async craft (item) {
    await craft(this.bot, this.windows, item, this.nearest('crafting_table'))
  }

  async equip (item) {
    const bot = this.bot
    const slot = this.carried().findIndex(held => held?.type === item.id)
    const worn = WORN[item.name.split('_').pop()]
    if (slot < 0 || (!worn && this.inHand?.type === item.id)) return
    if (slot < 9 && !worn) return bot.setQuickBarSlot(slot)
    await this.windows.close()
    await (worn ? bot.equip(item.id, worn) : bot.moveSlotItem(slot, HOTBAR + bot.quickBarSlot))
  }

  async discard (item, most) {
    const thrown = Math.min(count(this.carried(), item.id), most)
    if (thrown) await this.bot.toss(item.id, null, thrown)
  }

  // The game has no handing over. The item is thrown as the player faces, if another is near enough to take it.
  async give (item, most) {
    const taker = this.bot.nearestEntity(entity => entity.type === 'player')
    if (taker && taker.position.distanceTo(this.bot.entity.position) <= REACH) await this.discard(item, most)
  }

  async put (kind, item, most, slots = null) {
    if (!count(this.carried(), item.id) || !await this.open(kind)) return
    await this.windows.move(item, most, this.windows.mine, slots ?? this.windows.theirs)
  }

  async smelt (item, most) {
    await this.put('furnace', item, most, INPUT)
  }

  async fuel (item, most) {
    await this.put('furnace', item, most, FUEL)
  }

  async deposit (item, most) {
    await this.put('chest', item, most)
  }

  async withdraw (item, most) {
    const windows = this.windows
    for (const kind of new Set([this.box?.kind ?? 'chest', 'chest', 'furnace'])) {
      if (!await this.open(kind)) continue
      const last = windows.slots(windows.theirs).findLastIndex(slot => slot?.type === item.id)
      if (last < 0) continue
      // A furnace gives whole stacks, and its product before its fuel.
      return kind === 'furnace' ? windows.take(last) : windows.move(item, most, windows.theirs, windows.mine)
    }
  }

  report () {
    const { windows, box } = this
    const own = this.bot.inventory.slots
    const slots = [...this.carried(), own[5], own[6], own[7], own[8], own[45]].map(slotOf)
    if (!box) return { slots, container: null }
    const [burn, cooked] = [BURN, COOKED].map(number => Math.max(windows.numbers[number] ?? 0, 0))
    return { slots, container: [box.kind, windows.slots(windows.theirs).map(slotOf), Math.min(burn, 20000), Math.min(cooked, 200)] }
  }
}

module.exports = { Inventory }
