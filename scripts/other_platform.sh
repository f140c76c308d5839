# What the checks of other platforms share. They set $work, and source this from the project's root.
mkdir -p "$work"

copy_source() {
    rm -rf "$work/source"
    mkdir "$work/source"
    git ls-files --cached --others --exclude-standard -z | xargs -0 cp --parents -t "$work/source"
}

# The vector code against plain C and a second parser, and the stored files.
codec_tests=(tests/codec/test_{integer_layer,reference_parser,golden}.py)

swap_files() {
    local platform=$1 its_python=$2 model
    rm -rf "$work/from-here" "$work/from-there"
    for model in melwire-1 melwire-2; do
        MELWIRE_MODEL=$model python scripts/golden.py write "$work/from-here/$model"
        MELWIRE_MODEL=$model "$its_python" scripts/golden.py write "$work/from-there/$model"
    done
    echo "Made here, decoded on $platform:"
    "$its_python" scripts/golden.py check "$work/from-here"
    echo "Made on $platform, decoded here:"
    python scripts/golden.py check "$work/from-there"
}
