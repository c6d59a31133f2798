# GROMACS on a box of water with particle-mesh Ewald, strong scaling: about 100 * SIZE^3 atoms.
# shellcheck shell=bash disable=SC2034,SC2154  # sourced by ../run, which shares its variables
default_size=14

make_input() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >topol.top
    gmx solvate -cs spc216.gro -box "$size" -o water.gro -p topol.top &&
        gmx grompp -f "$here/water.mdp" -c water.gro -p topol.top -o "water$size.tpr"
}

prepare() {
    need gromacs
    cached "water$size.tpr" make_input
    program=(gmx_mpi mdrun -s "$cache/water$size.tpr" -ntomp 1 -npme 0 -dlb no -notunepme -pin off)
}
