// A flying-squid server on loopback. Each line on the socket that it is handed is a JSON request, and gets one in answer.
'use strict'
const net = require('net')
const readline = require('readline')
const squid = require('flying-squid')
const { Vec3 } = require('vec3')

const line = new net.Socket({ fd: Number(process.argv[2]) }) // the server takes stdin and stdout for its console
const answer = value => line.write(JSON.stringify(value ?? null) + '\n')
process.setMaxListeners(0) // the server adds some for each player
const serv = squid.createMCServer({
  host: '127.0.0.1',
  port: 0,
  version: '1.16.5',
  'online-mode': false,
  'everybody-op': true,
  'max-players': 20,
  'max-entities': 1000,
  'view-distance': 4,
  'player-list-text': { header: { text: '' }, footer: { text: '' } },
  motd: 'tests',
  logging: false,
  gameMode: 0,
  difficulty: 0,
  kickTimeout: 60000,
  plugins: {},
  generation: { name: 'superflat', options: {} }
})
const dug = {}
serv.on('error', error => console.error(error))
serv.on('newPlayer', player => {
  player.on('dug', ({ position, block }) => (dug[player.username] ??= []).push([block.name, ...position.toArray()]))
})
// After a teleport the game's own server sends chunks, and shows neighbours to each other. This one waits for a step.
setInterval(() => {
  for (const player of serv.players) {
    if (!player.sendingChunks && player.lastPositionChunkUpdated?.distanceTo(player.position) > 8) player.worldSendRestOfChunks()
    if (player.lastPositionPlayersUpdated?.distanceTo(player.position) > 2) player.updateAndSpawn()
  }
}, 100)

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
    return { pos: player.position.toArray(), yaw: player.yaw, inventory, dug: dug[name] ?? [] }
  },
  summon ([name, pos]) {
    serv.spawnMob(serv.registry.entitiesByName[name].id, serv.overworld, new Vec3(...pos))
  },
  kick (name) {
    serv.getPlayer(name).kick('Out you go')
  },
  kill (name) {
    serv.getPlayer(name).takeDamage({ damage: 100 })
  }
}

serv.on('ready', async () => {
  answer(serv.listeningPort)
  for await (const text of readline.createInterface({ input: line })) {
    const [name, argument] = JSON.parse(text)
    answer(await requests[name](argument))
  }
  process.exit()
})
