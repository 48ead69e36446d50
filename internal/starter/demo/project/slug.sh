#!/bin/sh
# Prints a title as it appears in a URL: "Hello, World" becomes hello-world.

printf '%s\n' "$1" |
	tr 'A-Z' 'a-z' |
	sed 's/[^a-z0-9]/-/g' |
	sed 's/^-//; s/-$//'
