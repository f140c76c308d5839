# What the checks of other platforms share. They set $work, and source this from the project's root.
mkdir -p "$work"

copy_source() {
    rm -rf "$work/source"
    mkdir "$work/source"
    git ls-files --cached --others --exclude-standard -z | xargs -0 cp --parents -t "$work/source"
}

swap_files() {
    local platform=$1 its_python=$2
    rm -rf "$work/from-here" "$work/from-there"
    echo "Made here, decoded on $platform:"
    python scripts/golden.py write "$work/from-here"
    "$its_python" scripts/golden.py check "$work/from-here"
    echo "Made on $platform, decoded here:"
    "$its_python" scripts/golden.py write "$work/from-there"
    python scripts/golden.py check "$work/from-there"
}
