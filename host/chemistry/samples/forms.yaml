description: Every model of thermo and every form of rate, with invented numbers.

units: {length: cm, quantity: mol, activation-energy: kJ/mol, pressure: bar}

phases:
- name: forms
  thermo: ideal-gas
  species: [H, H2, O, O2, OH, H2O, NO, N2, AR]
  kinetics: gas

species:
- name: H
  composition: {H: 1}
  thermo: {model: constant-cp, cp0: 20.79 J/mol/K, h0: 218 kJ/mol, s0: 114.7 J/mol/K}
- name: H2
  composition: {H: 2}
  thermo:
    model: NASA7
    temperature-ranges: [200, 1200, 4000]
    data:
    - [3.4, 3.0e-4, 0, 0, 0, -1027, -3.75]
    - [3.16, 5.0e-4, 0, 0, 0, -883, -2.288381559]
- name: O
  composition: {O: 1}
  thermo: {model: constant-cp, T0: 1000, cp0: 21 J/mol/K, h0: 264 kJ/mol, s0: 187 J/mol/K, reference-pressure: 1}
- name: O2
  composition: {O: 2}
  thermo:
    model: NASA9
    temperature-ranges: [200, 6000]
    data:
    - [4.0e+04, -420, 4.5, 1.0e-04, 1.0e-08, -1.0e-12, 1.0e-17, 1180, -2.2]
- name: OH
  composition: {O: 1, H: 1}
  thermo: {model: constant-cp, cp0: 32 J/mol/K, h0: 38 kJ/mol, s0: 183 J/mol/K}
- name: H2O
  composition: {H: 2, O: 1}
  thermo:
    model: NASA7
    temperature-ranges: [200, 3500]
    data:
    - [3.4, 1.9e-3, -2.0e-7, -2.0e-11, 1.0e-15, -30170, 2.8]
- name: NO
  composition: {N: 1, O: 1}
  thermo: {model: constant-cp, cp0: 34 J/mol/K, h0: 91 kJ/mol, s0: 210 J/mol/K}
- name: N2
  composition: {N: 2}
  thermo: {model: constant-cp, cp0: 33 J/mol/K, s0: 191 J/mol/K}
- name: AR
  composition: {Ar: 1}
  thermo: {model: constant-cp, cp0: 20.79 J/mol/K, s0: 155 J/mol/K}

reactions:
- equation: H + O2 <=> O + OH
  rate-constant: {A: 3.0e+16, b: -0.7, Ea: 70}
- equation: O + OH => O2 + H
  type: pressure-dependent-Arrhenius
  rate-constants:
  - {P: 1, A: 1.0e+12, b: 0, Ea: 2}
- equation: H + OH => O + H2
  rate-constant: [2e10, 0, 0]
- equation: 2 O + M <=> O2 + M
  rate-constant: {A: 1.0e+17, b: -1, Ea: 0}
  default-efficiency: 0.8
  efficiencies: {H2O: 12, NO: 2, AR: 0}
- equation: 2 H + H2 <=> 2 H2
  rate-constant: {A: 1.0e+17, b: -0.6, Ea: 0}
- equation: H + O (+M) <=> OH (+M)
  type: falloff
  low-P-rate-constant: {A: 5.0e+21, b: -1, Ea: 0}
  high-P-rate-constant: {A: 2.0e+13, b: 0, Ea: 1}
- equation: H + OH (+M) <=> H2O (+M)
  type: falloff
  low-P-rate-constant: {A: 2.0e+24, b: -2, Ea: 0}
  high-P-rate-constant: {A: 3.0e+13, b: 0.1, Ea: -1}
  Troe: {A: 0.6, T3: 300, T1: 2000, T2: 5000}
  efficiencies: {H2O: 4}
- equation: 2 H (+H2O) <=> H2 (+H2O)
  type: falloff
  low-P-rate-constant: {A: 6.0e+21, b: -1.2, Ea: 0}
  high-P-rate-constant: {A: 1.0e+13, b: 0, Ea: 0}
  SRI: {A: 0.5, B: 700, C: 1000, D: 1.2, E: -0.04}
- equation: 2 OH (+M) <=> O + H2O (+M)
  type: chemically-activated
  low-P-rate-constant: {A: 4.0e+04, b: 2.4, Ea: -8}
  high-P-rate-constant: {A: 30, b: 1.5, Ea: 3}
  Troe: {A: 0.5, T3: 400, T1: 3000}
- equation: OH + H2 <=> H + H2O
  type: pressure-dependent-Arrhenius
  rate-constants:
  - {P: 0.3, A: 2.0e+08, b: 1.5, Ea: 14}
  - {P: 2 atm, A: 4.0e+08, b: 1.5, Ea: 15}
  - {P: 2 atm, A: -1.0e+08, b: 1.5, Ea: 18}
  - {P: 3 MPa, A: 1.0e+11, b: 0.8, Ea: 20}
- equation: O + H2 <=> H + OH
  type: Chebyshev
  temperature-range: [300, 3000]
  pressure-range: [0.1, 100]
  data:
  - [10.5, 0.3, -0.05]
  - [3.0, 0.1, 0.02]
  - [0.3, -0.04, 0.01]
- equation: 0.5 N2 + 0.5 O2 <=> NO
  rate-constant: {A: 1.0e+09, b: 0, Ea: 300}
- equation: H2 + 0.5 O2 => H2O
  rate-constant: {A: 1.0e+10, b: 0, Ea: 150}
  orders: {H2: 0.25, O2: 1.5, N2: -0.2}
  negative-orders: true
  nonreactant-orders: true
- equation: 2 NO + 2 H2 => N2 + 2 H2O
  rate-constant: {A: 1.0e+18, b: 0, Ea: 100}
  orders: {NO: 0, H2: 3}
- equation: H2 + O2 + M => 2 OH + M
  rate-constant: {A: 1.0e+14, b: 0, Ea: 190}
  orders: {H2: 0.5}
