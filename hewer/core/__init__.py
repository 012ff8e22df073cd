"""The vocabulary that every layer shares: game data, observations, actions, options and missions."""
