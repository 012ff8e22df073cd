// A flying-squid server on loopback, which a test arranges and questions through `requests`.
'use strict'
const squid = require('flying-squid')
const { Vec3 } = require('vec3')
const { serve } = require('./control')

const STRANGER = /^(Hewer_|Guest)/ // as on a real server, a name that Hewer makes up is no operator's
process.setMaxListeners(0) // the server adds some for each player
const serv = squid.createMCServer({
  host: '127.0.0.1',
  port: 0,
  version: '1.16.5',
  'online-mode': false,
  'everybody-op': false,
  'max-players': 20,
  'max-entities': 1000,
  'view-distance': 4,
  'player-list-text': { header: { text: '' }, footer: { text: '' } },
  motd: 'tests',
  logging: false,
  gameMode: 0,
  difficulty: 0,
  kickTimeout: 600000,
  plugins: {},
  generation: { name: 'superflat', options: {} }
})
const dug = {}
const still = {} // how often each player has said that it is where it was, which it does once a second

// Mends faults that the game's own server does not have. Most are races, which a busy machine loses.
function keepInStep (player) {
  const { _client: client, _sendRespawn: sendRespawn, sendSelfPosition, spawnEntity, despawnEntities } = player
  // It would put a player back at the spawn some time after letting it in.
  player.waitPlayerLogin = async () => {}
  // It would believe a position that was sent before a teleport had arrived.
  let unconfirmed = 0
  player.sendSelfPosition = position => {
    unconfirmed++
    sendSelfPosition(position)
  }
  client.on('teleport_confirm', () => unconfirmed--)
  const emit = client.emit.bind(client)
  client.emit = (name, packet, ...rest) => {
    if (packet?.actionId === 'perform_respawn') packet.actionId = 0 // the form in which it listens for that
    return unconfirmed > 0 && /^position/.test(name) ? false : emit(name, packet, ...rest)
  }
  // A client drops its chunks when it respawns, and this server would not send them again.
  player._sendRespawn = (...how) => {
    sendRespawn(...how)
    player.lostChunks = true
  }
  // When another player comes near, it would count all that is near as already shown.
  player.shown = new Set()
  player.on('spawned', () => { player.arrived = true })
  player.spawnEntity = entity => {
    if (entity._client && !(entity.arrived && player.arrived)) return // a client ignores a player that it has not heard of
    player.shown.add(entity)
    spawnEntity(entity)
  }
  player.despawnEntities = entities => {
    for (const entity of entities) player.shown.delete(entity)
    despawnEntities(entities)
  }
}

// After a long tick, it would drop a mob or an item through the floor.
serv.on('newEntity', entity => {
  const { calculatePhysics } = entity
  entity.calculatePhysics = seconds => calculatePhysics(Math.min(seconds, 0.05))
})
serv.on('error', error => console.error(error))
serv.on('newPlayer', player => {
  player.on('connected', () => { player.op = !STRANGER.test(player.username) })
  let last = ''
  player._client.on('position', ({ x, y, z }) => {
    if (last === String([x, y, z])) still[player.username] = (still[player.username] ?? 0) + 1
    last = String([x, y, z])
  })
  keepInStep(player)
  player.on('dug', ({ position, block }) => (dug[player.username] ??= []).push([block.name, ...position.toArray()]))
})
// After a teleport the game's own server sends chunks, and shows neighbours to each other. This one waits for a step.
setInterval(() => {
  for (const player of serv.players) {
    if (player.lostChunks && !player.sendingChunks) {
      player.lostChunks = false
      player._unloadAllChunks()
      player.worldSendRestOfChunks()
    }
    if (!player.sendingChunks && player.lastPositionChunkUpdated?.distanceTo(player.position) > 8) player.worldSendRestOfChunks()
    if (!player.lastPositionPlayersUpdated) continue
    player.updateAndSpawn()
    for (const entity of player.nearbyEntities) if (!player.shown.has(entity)) player.spawnEntity(entity)
  }
}, 100)

// Two of the game's commands, which this server lacks.
function addCommands () {
  serv.commands.add({
    base: 'effect',
    op: true,
    action (words, { player }) {
      if (words.startsWith('give @s instant_health')) player.updateHealth(20)
    }
  })
  serv.commands.add({
    base: 'clear',
    op: true,
    action (_, { player }) {
      player.inventory.slots.forEach((slot, n) => slot && player.inventory.updateSlot(n, null))
    }
  })
}

const requests = {
  async build (boxes) {
    for (const { from, to, block } of boxes) {
      const state = serv.registry.blocksByName[block].defaultState
      for (let x = from[0]; x <= to[0]; x++) {
        for (let y = from[1]; y <= to[1]; y++) {
          for (let z = from[2]; z <= to[2]; z++) await serv.setBlock(serv.overworld, new Vec3(x, y, z), state)
        }
      }
    }
  },
  async block (cell) {
    return (await serv.overworld.getBlock(new Vec3(...cell))).name
  },
  player (name) {
    const player = serv.getPlayer(name)
    if (!player) return null
    const inventory = {}
    for (const slot of player.inventory.slots) if (slot) inventory[slot.name] = (inventory[slot.name] ?? 0) + Number(slot.count)
    return { pos: player.position.toArray(), yaw: player.yaw, inventory, dug: dug[name] ?? [], still: still[name] ?? 0 }
  },
  summon ([name, pos]) {
    serv.spawnMob(serv.registry.entitiesByName[name].id, serv.overworld, new Vec3(...pos)).gravity = null
  },
  teleport ([name, pos]) {
    serv.getPlayer(name).teleport(new Vec3(...pos))
  },
  kick (name) {
    serv.getPlayer(name)?.kick('Out you go')
  },
  hurt (name) {
    serv.getPlayer(name).takeDamage({ damage: 9 })
  },
  kill (name) {
    serv.getPlayer(name).takeDamage({ damage: 100 })
  }
}

serv.on('ready', () => {
  addCommands()
  serve(serv.listeningPort, requests)
})
