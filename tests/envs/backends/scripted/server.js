// A scripted Java 1.16.5 server on loopback, for one player. It has what flying-squid lacks: chests, furnaces, crafting,
// spawn protection and refusals. The player stands at 8.5 5 8.5 on a floor of stone.
'use strict'
const protocol = require('minecraft-protocol')
const { Vec3 } = require('vec3')
const { serve } = require('../../../squid/control')
const { Furnace, Menu, data, slots, wire } = require('./menus')

const Chunk = require('prismarine-chunk')('1.16.5')
const WINDOWS = { chest: 2, double_chest: 5, crafting_table: 11, furnace: 13 }
const stateOf = name => data.blocksByName[name].defaultState
const keyOf = ({ x, y, z }) => `${x},${y},${z}`
const column = new Chunk()
for (let x = 0; x < 16; x++) for (let z = 0; z < 16; z++) column.setBlockStateId(new Vec3(x, 4, z), stateOf('stone'))

const server = protocol.createServer({ host: '127.0.0.1', port: 0, version: '1.16.5', 'online-mode': false, keepAlive: false })
let client = null
let scene, player, boxes, rules, menu, ownMenu
let windowId = 0
const mobs = []

function fill (into, stacks) {
  for (const [n, stack] of stacks.entries()) into[n].stack = stack && { name: stack[0], count: stack[1] }
}

function setBlock (at, name) {
  player.write('block_change', { location: at, type: stateOf(name) })
  name === 'air' ? scene.delete(keyOf(at)) : scene.set(keyOf(at), name)
}

function shut () {
  menu.close()
  menu = ownMenu
}

function open ({ location }) {
  const name = scene.get(keyOf(location))
  const box = boxes[name]
  if (!(name in WINDOWS) || rules.locked) return
  windowId = windowId % 100 + 1
  menu = new Menu(player, windowId, box?.slots ?? slots(10), { side: box ? 0 : 3, numbers: box?.numbers })
  client.socket.cork() // as the game does, it sends the window and its numbers together
  player.write('open_window', { windowId, inventoryType: WINDOWS[box?.slots.length === 54 ? 'double_chest' : name], windowTitle: '""' })
  menu.showAll()
  setImmediate(() => client.socket.uncork())
}

// The script says what a click does: the block that it leaves, and what the first slot then holds.
function use (packet) {
  if (!rules.used) return packet.location && open(packet)
  const { block, held } = rules.used
  if (block) player.write('block_change', { location: new Vec3(...block.at), type: stateOf(block.name) + (block.offset ?? 0) })
  if (held !== undefined) fill(player.pockets, [held])
}

function click (packet) {
  if (packet.windowId !== menu.id || menu.disputed || (rules.deaf && packet.slot >= 0)) return
  const disputed = --rules.disputeIn === 0 // as when another player has changed the slot
  const { present, itemId, itemCount } = wire(menu.click(packet))
  const accepted = !disputed && present === packet.item.present && itemId === packet.item.itemId && itemCount === packet.item.itemCount
  player.write('transaction', { windowId: menu.id, action: packet.action, accepted })
  menu.disputed = !accepted
  accepted ? menu.showChanges(false) : menu.showAll()
}

function dig ({ status, location }) {
  if (status > 2) return
  const answer = successful => {
    const block = stateOf(scene.get(keyOf(location)) ?? 'air')
    if (rules.digs !== 'ignored') player.write('acknowledge_player_digging', { location, status, block, successful })
  }
  if (status === 2 && rules.digs === 'allowed') setBlock(location, 'air')
  answer(status !== 0 || rules.digs !== 'protected')
}

server.on('playerJoin', joined => {
  if (rules.kick) return joined.end('', JSON.stringify({ translate: rules.kick }))
  client = joined
  player.name = client.username
  client.write('login', { ...data.loginPacket, entityId: 1, gameMode: 0 })
  const heightmaps = { type: 'compound', name: '', value: {} }
  for (let x = -2; x <= 2; x++) {
    for (let z = -2; z <= 2; z++) {
      client.write('map_chunk', { x, z, groundUp: true, bitMap: column.getMask(), heightmaps, biomes: column.dumpBiomes(), chunkData: column.dump(), blockEntities: [] })
    }
  }
  client.write('position', { x: 8.5, y: 5, z: 8.5, yaw: 0, pitch: 0, flags: 0, teleportId: 1 })
  client.write('update_health', { health: 20, food: 20, foodSaturation: 5 })
  client.on('block_place', use)
  client.on('use_item', use)
  client.on('window_click', click)
  client.on('transaction', () => { menu.disputed = false })
  client.on('close_window', shut)
  client.on('block_dig', dig)
  client.on('use_entity', ({ target, mouse }) => {
    if (mouse !== 1) return use({})
    rules.blows++
    for (const entityStatus of rules.lethal ? [2, 3] : [2]) player.write('entity_status', { entityId: target, entityStatus })
  })
  ownMenu.showAll()
})
setInterval(() => { if (menu.told) menu.showChanges() }, 50)

const totals = from => from.reduce((all, { stack }) => stack ? { ...all, [stack.name]: (all[stack.name] ?? 0) + stack.count } : all, {})
const requests = {
  // Begin again, with the stacks of the pockets (hotbar first), a chest and a furnace, and these rules.
  set ({ pockets = [], chest = [], furnace = [], fire = [], blocks = {}, ...given }) {
    if (menu && menu !== ownMenu) player.write('close_window', { windowId: menu.id })
    for (const key of scene?.keys() ?? []) setBlock(new Vec3(...key.split(',').map(Number)), 'air')
    if (mobs.length) player.write('entity_destroy', { entityIds: mobs.splice(0) })
    rules = { digs: 'allowed', disputeIn: 0, blows: 0, ...given }
    scene = new Map()
    const dropped = []
    player = { name: player?.name, pockets: slots(36), cursor: { stack: null }, dropped, drop: stack => dropped.push({ stack }) }
    player.write = (name, packet) => client?.write(name, packet)
    boxes = { chest: { slots: slots(chest.length > 27 ? 54 : 27) }, furnace: new Furnace() }
    fill(player.pockets, pockets)
    fill(boxes.chest.slots, chest)
    fill(boxes.furnace.slots, furnace)
    Object.assign(boxes.furnace.numbers, fire)
    for (const [name, cell] of Object.entries(blocks)) setBlock(new Vec3(...cell), name)
    menu = ownMenu = new Menu(player, 0, slots(9), { side: 2, more: slots(1) })
    ownMenu.showAll()
  },
  // The furnace burns only when it is told to.
  burn (ticks) {
    for (let n = 0; n < ticks; n++) boxes.furnace.tick()
  },
  send ([name, packet]) {
    player.write(name, packet)
  },
  summon ([name, entityId, [x, y, z]]) {
    mobs.push(entityId)
    const still = { yaw: 0, pitch: 0, headPitch: 0, velocity: { x: 0, y: 0, z: 0 } }
    player.write('spawn_entity_living', { entityId, entityUUID: '0'.repeat(32), type: data.entitiesByName[name].id, x, y, z, ...still })
  },
  blows: () => rules.blows,
  name: () => player.name,
  holdings () {
    const loose = [player.cursor, ...player.dropped, ...ownMenu.grid, ...menu === ownMenu ? [] : menu.grid]
    return { pockets: totals(player.pockets), chest: totals(boxes.chest.slots), furnace: totals(boxes.furnace.slots), loose: totals(loose) }
  }
}

requests.set({})
server.on('listening', () => serve(server.socketServer.address().port, requests))
