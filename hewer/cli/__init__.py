"""The `hewer` command, with a file for each subcommand. They import the library when called, to keep help quick."""
