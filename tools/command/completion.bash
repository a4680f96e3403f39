#!/usr/bin/env bash
# Completes the wavecl command in bash, and in zsh after `autoload bashcompinit && bashcompinit`.
# The commands and their options come from --help, so they are always those of the installed release.

_wavecl() {
  local word=${COMP_WORDS[COMP_CWORD]} words='' i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [ "${COMP_WORDS[i]}" != -- ] || return 0
  done
  if [ "$COMP_CWORD" -eq 1 ]; then
    words="--help --version $("${COMP_WORDS[0]}" --help 2> /dev/null | sed -n '/^subcommands:/I,/^Example/s/^  \([a-z][a-z]*\) .*/\1/p')"
  elif [ "${COMP_WORDS[COMP_CWORD - 1]}" = --device ]; then
    words='gpu cpu nvidia amd intel pocl'
  elif [[ $word == -* ]]; then
    words=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2> /dev/null | sed -n 's/^ *\(-h, *\)\{0,1\}\(--[a-z0-9-]*\).*/\2/p')
  elif [ "${COMP_WORDS[1]}" = cache ]; then
    words='list clear finish'
  fi
  # With no reply, the shell offers files.
  while read -r i; do COMPREPLY+=("$i"); done < <(compgen -W "$words" -- "$word")
}
complete -o default -F _wavecl wavecl
