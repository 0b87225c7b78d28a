# shellcheck shell=bash
# Completion for opscope and pprof2cg. Commands and flags come from their own --help.

_opscope_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_opscope_values() {
    case $1 in
    run:-m | run:--mode) echo timed count calls sample mixed ;;
    run:-f | run:--format) echo totals trace pprof none ;;
    run:--clock) echo wall cpu ;;
    report:--by) echo function line op site pair escape tree timeline thread ;;
    report:--sort) echo self inclusive count ops name ;;
    diff:--metric) echo time ops ;;
    convert:-t | convert:--to) echo callgrind proto folded speedscope chrome chicken pprof html ;;
    esac
}

# Prints the position of PROGRAM among the words so far. $1 lists the flags that take a value.
_opscope_program_position() {
    local i
    for ((i = 2; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --) echo $((i + 1)) && return ;;
        -*)
            [[ $1 == *" ${COMP_WORDS[i]} "* ]] || continue
            [[ ${COMP_WORDS[i + 1]} == = ]] && ((i++))
            ((i++))
            ;;
        *) break ;;
        esac
    done
    echo "$i"
}

_opscope() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${COMP_WORDS[0]}") options values program=-1
    COMPREPLY=()
    if [[ ${command[0]##*/} == opscope ]]; then
        if ((COMP_CWORD == 1)); then
            _opscope_words "--help --version $("${command[0]}" --help |
                sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
            return
        fi
        command+=("${COMP_WORDS[1]}")
    fi
    options=$("${command[@]}" --help 2>/dev/null | grep -oP '^  (-\w \[ \S+ \]|--\S+)( [A-Z]+\b)?')
    if [[ ${command[1]:-} == run ]]; then
        program=$(_opscope_program_position "$(grep -E ' [A-Z]+$' <<<"$options")")
        ((program < COMP_CWORD)) && return # The rest is the program's.
    fi
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    values=$(_opscope_values "${command[1]:-}:$flag")
    if [[ $values ]]; then
        _opscope_words "$values"
    elif [[ $word == -* ]]; then
        _opscope_words "$(grep -oE -- '--[a-z][a-z-]*' <<<"$options")"
    elif ((program == COMP_CWORD)) && [[ $word ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -c -f -- "$word")
    fi
}

complete -o default -F _opscope opscope pprof2cg
