// Opens, closes and clicks in the game's windows, so that no stack is ever left on the cursor, where the game would drop it.
'use strict'
const { setTimeout: sleep } = require('timers/promises')

const PATIENCE = 5000 // milliseconds for which a server may leave a request unanswered
const OUTSIDE = -999
const CURSOR = -1
const [LEFT, RIGHT] = [0, 1]
const [PLAIN, SHIFT] = [0, 1]

// Whether it came true in time.
async function until (holds) {
  for (let waited = 0; waited < PATIENCE && !holds(); waited += 10) await sleep(10)
  return Boolean(holds())
}

// How many more of an item some slots can take.
function room (slots, type, stackSize) {
  return slots.reduce((n, slot) => n + (!slot ? stackSize : slot.type === type ? stackSize - slot.count : 0), 0)
}

function count (slots, type) {
  return slots.reduce((n, slot) => n + (slot?.type === type ? slot.count : 0), 0)
}

class Windows {
  constructor (bot) {
    this.bot = bot
    this.numbers = [] // the open window's own, such as a furnace's fire and progress
    this.confirms = bot.supportFeature('transactionPacketExists') // until 1.17, a server answers every click
    this.disputed = false
    const Item = require('prismarine-item')(bot.registry)
    // These come with the window, before mineflayer listens for them, and then only when they change.
    bot._client.on('open_window', () => { this.numbers = [] })
    bot._client.on('craft_progress_bar', ({ windowId, property, value }) => {
      if (windowId === bot.currentWindow?.id) this.numbers[property] = value
    })
    // A server that disputes a click sends the window again, and last the cursor, which mineflayer ignores.
    bot._client.on('transaction', ({ action, accepted }) => { this.disputed ||= action > 0 && !accepted })
    bot._client.on('set_slot', ({ windowId, item }) => {
      if (windowId !== CURSOR || !this.disputed) return
      this.current.selectedItem = Item.fromNotch(item)
      this.disputed = false
    })
  }

  get current () {
    return this.bot.currentWindow ?? this.bot.inventory
  }

  // The first and the end of the slots that are the player's, and of those that are the container's.
  get mine () {
    return [this.current.inventoryStart, this.current.inventoryEnd]
  }

  get theirs () {
    return [0, this.current.inventoryStart]
  }

  slots (range) {
    return this.current.slots.slice(...range)
  }

  // Null if it does not open, as a chest under a solid block does not.
  async open (block) {
    const bot = this.bot
    await this.close()
    let window = null
    const opened = shown => { window = shown }
    bot.once('windowOpen', opened)
    bot.setControlState('sneak', false) // or the click would place what is in the hand
    await bot.activateBlock(block)
    await until(() => window)
    bot.off('windowOpen', opened)
    if (window) await this.catchUp()
    return window
  }

  async close () {
    if (!this.bot.currentWindow) return
    await this.tidy()
    if (this.bot.currentWindow) await this.bot.closeWindow(this.bot.currentWindow)
  }

  // A click on nothing, whose answer comes after all that the server has sent so far.
  async catchUp () {
    await (this.confirms ? this.bot.clickWindow(OUTSIDE, LEFT, PLAIN) : this.bot._syncWindow(this.current))
  }

  // Move as many as are there and fit, up to `most`.
  async move (item, most, [sourceStart, sourceEnd], [destStart, destEnd]) {
    const there = count(this.slots([sourceStart, sourceEnd]), item.id)
    const fit = room(this.slots([destStart, destEnd]), item.id, item.stackSize)
    const moved = Math.min(most, there, fit)
    if (moved <= 0) return
    await this.bot.transfer({ window: this.current, itemType: item.id, count: moved, sourceStart, sourceEnd, destStart, destEnd })
  }

  // Take as much of a slot as fits in the player's own.
  async take (slot) {
    const stack = this.current.slots[slot]
    if (stack && room(this.slots(this.mine), stack.type, stack.stackSize)) await this.bot.clickWindow(slot, LEFT, SHIFT)
  }

  // Put one of an item from the player's slots into another. The rest of its stack stays on the cursor.
  async putOne (type, slot) {
    const window = this.current
    if (window.selectedItem?.type !== type) {
      await this.putBack()
      await this.bot.clickWindow(window.findItemRange(...this.mine, type, null).slot, LEFT, PLAIN)
    }
    await this.bot.clickWindow(slot, RIGHT, PLAIN)
  }

  // Empty the cursor into the player's slots, with the hotbar first as the game does. What has no room falls at the feet.
  async putBack () {
    const window = this.current
    const stack = window.selectedItem
    if (!stack) return
    const joins = window.findItemRange(...this.mine, stack.type, null, true)
    const gap = window.firstEmptySlotRange(window.hotbarStart, window.inventoryEnd) ?? window.firstEmptySlotRange(...this.mine)
    await this.bot.clickWindow(joins?.slot ?? gap ?? OUTSIDE, LEFT, PLAIN)
    await this.bot.putSelectedItemRange(...this.mine, window, null)
  }

  // After a command, however it ended: nothing stays on the cursor or in a crafting grid.
  async tidy () {
    await until(() => !this.disputed)
    this.disputed = false
    await this.putBack()
    const cells = this.current.craftingResultSlot === 0 ? (this.bot.currentWindow ? 9 : 4) : 0
    for (let slot = 1; slot <= cells; slot++) await this.take(slot)
  }
}

module.exports = { Windows, count, until }
