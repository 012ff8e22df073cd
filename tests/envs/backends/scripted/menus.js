// The server's side of Java 1.16.5's windows. It shares no code with mineflayer's, so the two can disagree.
'use strict'
const data = require('minecraft-data')('1.16.5')

const OUTSIDE = -999
const BURNS = { coal: 1600, oak_planks: 300 }
const SMELTS = { iron_ore: 'iron_ingot', oak_log: 'charcoal' }
const RECIPES = [
  ['oak_planks', 4, ['oak_log']],
  ['stick', 4, ['planks', 'planks']],
  ['crafting_table', 1, ['planks planks', 'planks planks']],
  ['wooden_pickaxe', 1, ['planks planks planks', '- stick -', '- stick -']]
]
const stackSize = name => data.itemsByName[name].stackSize
const wire = stack => stack ? { present: true, itemId: data.itemsByName[stack.name].id, itemCount: stack.count } : { present: false }
const slots = length => Array.from({ length }, () => ({ stack: null }))

function take (slot, most) {
  const taken = { name: slot.stack.name, count: Math.min(most, slot.stack.count) }
  if (!(slot.stack.count -= taken.count)) slot.stack = null
  return taken
}

// Returns how many went.
function pour (from, to, most = 64) {
  if (!from.stack || (to.stack && to.stack.name !== from.stack.name) || to.takes?.(from.stack.name) === false) return 0
  const count = Math.min(most, from.stack.count, stackSize(from.stack.name) - (to.stack?.count ?? 0))
  if (count) to.stack = { name: take(from, count).name, count: count + (to.stack?.count ?? 0) }
  return count
}

function stow (from, into) {
  for (const slot of [...into.filter(one => one.stack), ...into.filter(one => !one.stack)]) pour(from, slot)
}

class Furnace {
  constructor () {
    this.slots = slots(3)
    this.slots[1].takes = name => name in BURNS
    this.slots[2].takes = () => false
    this.numbers = [0, 0, 0, 200] // the fire left, the whole fire, the progress, and the whole of that
  }

  tick () {
    const [input, fuel, output] = this.slots
    const made = SMELTS[input.stack?.name]
    const numbers = this.numbers
    if (numbers[0]) numbers[0]--
    if (made && !numbers[0] && fuel.stack) numbers[0] = numbers[1] = BURNS[take(fuel, 1).name]
    numbers[2] = made && numbers[0] ? numbers[2] + 1 : 0
    if (numbers[2] < numbers[3]) return
    numbers[2] = 0
    take(input, 1)
    output.stack = { name: made, count: 1 + (output.stack?.count ?? 0) }
  }
}

// One open window. `own` are the slots before the player's; a `side` makes them a result and a crafting grid.
class Menu {
  constructor (player, id, own, { side = 0, numbers = [], more = [] } = {}) {
    Object.assign(this, { player, id, own, side, numbers })
    this.mine = [...player.pockets.slice(9), ...player.pockets.slice(0, 9)]
    this.slots = [...own, ...this.mine, ...more]
    this.grid = own.slice(1, 1 + side * side)
    if (side) own[0].takes = () => false
    this.toldNumbers = numbers.map(() => 0)
  }

  showAll () {
    this.player.write('window_items', { windowId: this.id, items: this.slots.map(slot => wire(slot.stack)) })
    this.player.write('set_slot', { windowId: -1, slot: -1, item: wire(this.player.cursor.stack) })
    this.showChanges(false)
  }

  // After a click that it accepts, the game says nothing of the slots, since the client has worked them out.
  showChanges (aloud = true) {
    const told = this.slots.map(slot => JSON.stringify(slot.stack))
    told.forEach((text, slot) => {
      if (aloud && text !== this.told[slot]) this.player.write('set_slot', { windowId: this.id, slot, item: wire(this.slots[slot].stack) })
    })
    this.told = told
    this.numbers.forEach((value, property) => {
      if (value !== this.toldNumbers[property]) this.player.write('craft_progress_bar', { windowId: this.id, property, value })
    })
    this.toldNumbers = [...this.numbers]
  }

  showResult () {
    const used = this.grid.map((slot, n) => ({ x: n % this.side, y: Math.floor(n / this.side), stack: slot.stack })).filter(cell => cell.stack)
    const rows = []
    for (let y = Math.min(...used.map(cell => cell.y)); y <= Math.max(...used.map(cell => cell.y)); y++) {
      const row = this.grid.slice(y * this.side).slice(Math.min(...used.map(cell => cell.x)), Math.max(...used.map(cell => cell.x)) + 1)
      rows.push(row.map(slot => slot.stack?.name.replace(/.*_planks/, 'planks') ?? '-').join(' '))
    }
    const recipe = RECIPES.find(([, , shape]) => shape.join() === rows.join())
    this.own[0].stack = recipe ? { name: recipe[0], count: recipe[1] } : null
    this.player.write('set_slot', { windowId: this.id, slot: 0, item: wire(this.own[0].stack) })
  }

  // Returns the stack that the client must have named for the click to be accepted.
  click ({ slot: number, mouseButton, mode }) {
    const { cursor } = this.player
    const most = mouseButton ? 1 : 64
    if (number === OUTSIDE) return void (cursor.stack && this.player.drop(take(cursor, most)))
    const slot = this.slots[number]
    const before = slot.stack && { ...slot.stack }
    if (mode === 1) {
      const backwards = this.numbers.length ? number === 2 : !this.side
      stow(slot, number >= this.own.length ? this.own : backwards ? this.mine.toReversed() : this.mine)
    } else if (!cursor.stack) {
      if (slot.stack) cursor.stack = take(slot, mouseButton ? Math.ceil(slot.stack.count / 2) : 64)
    } else if (slot.takes?.(cursor.stack.name) === false) {
      pour(slot, cursor)
    } else if (slot.stack && slot.stack.name !== cursor.stack.name) {
      [slot.stack, cursor.stack] = [cursor.stack, slot.stack]
    } else {
      pour(cursor, slot, most)
    }
    if (this.side && number === 0 && before && !slot.stack) for (const cell of this.grid) if (cell.stack) take(cell, 1)
    if (this.side && number <= this.grid.length) this.showResult()
    return mode === 1 ? null : before
  }

  // What is on the cursor falls to the ground.
  close () {
    for (const cell of this.grid) stow(cell, this.player.pockets)
    for (const slot of [this.player.cursor, ...this.grid]) if (slot.stack) this.player.drop(take(slot, 64))
  }
}

module.exports = { Furnace, Menu, data, slots, wire }
