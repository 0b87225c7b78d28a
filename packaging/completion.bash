# shellcheck shell=bash
# Completion for opscope and pprof2cg. Commands, flags and choices come from their own --help.

# Offers those of the words $1 that fit. Right after `--flag=`, bash gives `=` as the current word.
_opscope_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

# Prints the choices that the help $1 lists for the flag $2, as in `-m [ --mode ] MODE one of a, b`.
_opscope_choices() {
    [[ $2 =~ ^-[a-z-]+$ ]] || return
    tr -s '\n ' ' ' <<<"$1" | grep -oP " $2 (\[ \S+ )?(\] )?[A-Z]+ one of \K[^;]+" | tr -d ,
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
    local command=("${COMP_WORDS[0]}") help options values program=-1
    COMPREPLY=()
    if [[ ${command[0]##*/} == opscope ]]; then
        if ((COMP_CWORD == 1)); then
            _opscope_words "--help --version $("${command[0]}" --help |
                sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
            return
        fi
        command+=("${COMP_WORDS[1]}")
    fi
    help=$("${command[@]}" --help 2>/dev/null)
    options=$(grep -oP '^  (-\w \[ \S+ \]|--\S+)( [A-Z]+\b)?' <<<"$help")
    if [[ ${command[1]:-} == run ]]; then
        program=$(_opscope_program_position "$(grep -E ' [A-Z]+$' <<<"$options")")
        ((program < COMP_CWORD)) && return # The rest is the program's.
    fi
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    values=$(_opscope_choices "$help" "$flag")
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
