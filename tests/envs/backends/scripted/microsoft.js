// Loaded into the bridge before all else, in place of Microsoft's servers. The person has signed in once a file exists.
'use strict'
const fs = require('fs')
const { setTimeout: sleep } = require('timers/promises')

const folder = process.env.SIGN_IN_FOLDER
process.env.HOME = process.env.USERPROFILE = process.env.APPDATA = folder // where tokens would be kept
globalThis.fetch = async () => { throw new Error('the test must reach no other machine') }
const { Authflow } = require('prismarine-auth')

// The package's own `getMsaToken` still runs, with all that it prints.
Authflow.prototype.getMinecraftJavaToken = async function () {
  this.msa = {
    verifyTokens: async () => false,
    async authDeviceCode (show) {
      show({ message: 'To sign in, use the code ABCD1234', expires_in: 900 })
      fs.writeFileSync(`${folder}/asked`, '')
      while (!fs.existsSync(`${folder}/answered`)) await sleep(20)
      if (process.env.SIGN_IN_DECLINED) throw new Error('authorization_declined')
      return { accessToken: 'token' }
    }
  }
  return { token: await this.getMsaToken(), profile: { name: 'Owner', id: '0'.repeat(32) } }
}
