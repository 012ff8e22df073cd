// The player and the entities around it, in the game's own angles.
'use strict'

const RANGE = 40
const MOST = 96
const AIR = 1 // its place in an entity's metadata. mineflayer's `oxygenLevel` can be any entity's, such as a fish's.
const degrees = radians => radians * 180 / Math.PI
const yawOf = entity => 180 - degrees(entity.yaw)
const list = ({ x, y, z }) => [x, y, z]
const within = (value, low, high) => Math.min(Math.max(value, low), high)

function playerOf (bot) {
  const me = bot.entity
  return {
    pos: list(me.position),
    look: [yawOf(me), -degrees(me.pitch)],
    vitals: [within(bot.health, 0, 300), within(bot.food ?? 20, 0, 20), within(me.metadata[AIR] ?? 300, 0, 300)],
    flags: [Boolean(me.onGround), Boolean(me.isInWater), Boolean(me.metadata[0] & 1), Boolean(bot.isSleeping)],
    sneaking: bot.getControlState('sneak'),
    held: bot.quickBarSlot ?? 0,
    time: Math.abs(bot.time.timeOfDay ?? 0),
    biome: bot.registry.biomes[bot.world.getBiome(me.position.floored())]?.name ?? null
  }
}

function dropOf (entity) {
  const known = entity.name === 'item' && entity.metadata.some(part => part?.itemId !== undefined)
  const item = known && entity.getDroppedItem()
  return item ? [item.name, item.count] : null
}

function entitiesOf (bot) {
  const away = entity => entity.position.distanceTo(bot.entity.position)
  const near = Object.values(bot.entities).filter(entity => entity !== bot.entity && away(entity) < RANGE)
  const health = bot.registry.version['>=']('1.17') ? 9 : 8 // its place in a living entity's metadata
  return near.sort((a, b) => away(a) - away(b)).slice(0, MOST).map(entity => [
    entity.id, entity.name, list(entity.position), yawOf(entity) || 0,
    typeof entity.metadata[health] === 'number' ? entity.metadata[health] : 20,
    dropOf(entity),
    // A lit fuse, or a drawn bow.
    entity.name === 'creeper' ? entity.metadata[health + 7] === 1 : entity.name === 'skeleton' && Boolean(entity.metadata[health - 1] & 1)
  ])
}

module.exports = { entitiesOf, playerOf }
