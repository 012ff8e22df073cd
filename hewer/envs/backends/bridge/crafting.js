// Lays a recipe out in a crafting grid, and takes what the server makes of it.
'use strict'
const { count, until } = require('./windows')

// The data lists a recipe once for each wood. This joins those of one shape, so that each cell takes any of them.
function shapesOf (bot, item) {
  const shapes = new Map()
  for (const { inShape, ingredients } of bot.recipesAll(item.id, null, true)) {
    const side = ingredients?.length > 4 ? 3 : 2
    const cells = inShape
      ? inShape.flatMap((row, y) => row.map(({ id }, x) => ({ x, y, id }))).filter(({ id }) => id >= 0)
      : ingredients.map(({ id }, n) => ({ x: n % side, y: Math.floor(n / side), id }))
    const key = cells.map(({ x, y }) => `${x}${y}`).join()
    if (!shapes.has(key)) shapes.set(key, cells.map(({ x, y }) => ({ x, y, takes: new Set() })))
    cells.forEach(({ id }, n) => shapes.get(key)[n].takes.add(id))
  }
  return [...shapes.values()]
}

// The item for each cell, or null if too few are held.
function fill (shape, slots) {
  const cells = []
  for (const { x, y, takes } of shape) {
    const type = [...takes].find(one => count(slots, one) > cells.filter(cell => cell.type === one).length)
    if (type === undefined) return null
    cells.push({ x, y, type })
  }
  return cells
}

// `table` is the crafting table in reach, if any.
async function craft (bot, windows, item, table) {
  await windows.close()
  const fits = (cells, side) => cells.every(({ x, y }) => x < side && y < side)
  const ways = shapesOf(bot, item).map(shape => fill(shape, windows.slots(windows.mine))).filter(Boolean)
  const cells = ways.find(way => fits(way, 2)) ?? ways[0]
  if (!cells) return
  const side = fits(cells, 2) ? 2 : 3
  if (side === 3 && !(table && await windows.open(table))) return
  try {
    cells.sort((a, b) => a.type - b.type) // so that each stack is lifted once
    for (const { x, y, type } of cells) await windows.putOne(type, 1 + x + side * y)
    await windows.putBack()
    const window = windows.current
    if (!await until(() => window.slots[0]?.type === item.id)) return
    await bot.clickWindow(0, 0, 0)
    // A server takes it that the client uses up the ingredients by itself.
    for (let slot = 1; slot <= side * side; slot++) window.updateSlot(slot, null)
    await windows.putBack()
  } finally {
    await windows.close()
  }
}

module.exports = { craft }
