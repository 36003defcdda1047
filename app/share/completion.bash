# shellcheck shell=bash
# Bash completion for manypaths. Commands, options and models come from the program itself.
_manypaths() {
  local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words word
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
  elif [[ $current == -* ]]; then
    words=$("$program" "$command" --help 2>/dev/null | grep -oE '^  (-. \[ )?--[a-z-]+' | grep -oE -- '--.*')
  else
    case $previous in
      --backend) words="auto cuda cpu" ;;
      --generator) words="philox fast sobol curand" ;;
      --precision) words="double single" ;;
      --params-memory) words="global zero-copy constant" ;;
      --what) words="summary paths time trajectories tallies levels nodes records sobol-indices" ;;
      --kind) words="histogram fan survival sweep tally nodes levels filter split exercise sobol sobol-time" ;;
      --simd) words="auto scalar avx2 avx512" ;;
      run | filter | split | describe | check | trace)
        words=$("$program" list 2>/dev/null | cut -d ' ' -f 1)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -o plusdirs -f -- "$current" | grep -E '\.(cpp|so|xml|sbml)$|^[^.]+$')
        ;;
      *) return 0 ;;
    esac
  fi
  # Not compgen -W, which would expand whatever a plugin's file name holds.
  while read -r word; do
    [[ $word == "$current"* ]] && COMPREPLY+=("$word")
  done <<<"${words// /$'\n'}"
  return 0
}
complete -o default -F _manypaths manypaths
