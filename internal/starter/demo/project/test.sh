#!/bin/sh
# Checks slug.sh. Run it with: sh test.sh

failures=0
check() {
	got=$(sh slug.sh "$1")
	if [ "$got" = "$2" ]; then
		echo "ok    $1"
	else
		echo "FAIL  $1: got $got, want $2"
		failures=$((failures + 1))
	fi
}

check "Hello" hello
check "Hello, World" hello-world
check "Is it done?!" is-it-done
[ "$failures" -eq 0 ]
