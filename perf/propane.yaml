description: |-
  Propane and air in two global steps, for the flame benchmark.
  The orders and the rates of the CO step are from C. K. Westbrook and F. L. Dryer, Combustion Science
  and Technology 27 (1981). The fuel step's factor is that of Mallard's benchmark, so that timings compare.
  The thermodynamic and transport coefficients are from GRI-Mech 3.0, by G. P. Smith and others (1999).

units: {length: cm, quantity: mol, activation-energy: cal/mol}

phases:
- name: propane
  thermo: ideal-gas
  species: [C3H8, O2, CO, CO2, H2O, N2]
  kinetics: gas
  transport: mixture-averaged

reactions:
- {equation: C3H8 + 3.5 O2 => 3 CO + 4 H2O, rate-constant: [1.48e+12, 0, 30000], orders: {C3H8: 0.1, O2: 1.65}}
- {equation: CO + 0.5 O2 => CO2, rate-constant: [3.981e+14, 0, 40000], orders: {O2: 0.25, H2O: 0.5}, nonreactant-orders: true}
- {equation: CO2 => CO + 0.5 O2, rate-constant: [5e+08, 0, 40000]}

species:
- name: C3H8
  composition: {C: 3, H: 8}
  thermo:
    model: NASA7
    temperature-ranges: [300, 1000, 5000]
    data:
    - [0.93355381, 0.026424579, 6.1059727e-06, -2.1977499e-08, 9.5149253e-12, -13958.52, 19.201691]
    - [7.5341368, 0.018872239, -6.2718491e-06, 9.1475649e-10, -4.7838069e-14, -16467.516, -17.892349]
  transport: {model: gas, geometry: nonlinear, diameter: 4.982, well-depth: 266.8, rotational-relaxation: 1}
- name: O2
  composition: {O: 2}
  thermo:
    model: NASA7
    temperature-ranges: [200, 1000, 3500]
    data:
    - [3.78245636, -0.00299673416, 9.84730201e-06, -9.68129509e-09, 3.24372837e-12, -1063.94356, 3.65767573]
    - [3.28253784, 0.00148308754, -7.57966669e-07, 2.09470555e-10, -2.16717794e-14, -1088.45772, 5.45323129]
  transport: {model: gas, geometry: linear, diameter: 3.458, well-depth: 107.4, polarizability: 1.6, rotational-relaxation: 3.8}
- name: CO
  composition: {C: 1, O: 1}
  thermo:
    model: NASA7
    temperature-ranges: [200, 1000, 3500]
    data:
    - [3.57953347, -0.00061035368, 1.01681433e-06, 9.07005884e-10, -9.04424499e-13, -14344.086, 3.50840928]
    - [2.71518561, 0.00206252743, -9.98825771e-07, 2.30053008e-10, -2.03647716e-14, -14151.8724, 7.81868772]
  transport: {model: gas, geometry: linear, diameter: 3.65, well-depth: 98.1, polarizability: 1.95, rotational-relaxation: 1.8}
- name: CO2
  composition: {C: 1, O: 2}
  thermo:
    model: NASA7
    temperature-ranges: [200, 1000, 3500]
    data:
    - [2.35677352, 0.00898459677, -7.12356269e-06, 2.45919022e-09, -1.43699548e-13, -48371.9697, 9.90105222]
    - [3.85746029, 0.00441437026, -2.21481404e-06, 5.23490188e-10, -4.72084164e-14, -48759.166, 2.27163806]
  transport: {model: gas, geometry: linear, diameter: 3.763, well-depth: 244, polarizability: 2.65, rotational-relaxation: 2.1}
- name: H2O
  composition: {H: 2, O: 1}
  thermo:
    model: NASA7
    temperature-ranges: [200, 1000, 3500]
    data:
    - [4.19864056, -0.0020364341, 6.52040211e-06, -5.48797062e-09, 1.77197817e-12, -30293.7267, -0.849032208]
    - [3.03399249, 0.00217691804, -1.64072518e-07, -9.7041987e-11, 1.68200992e-14, -30004.2971, 4.9667701]
  transport: {model: gas, geometry: nonlinear, diameter: 2.605, well-depth: 572.4, dipole: 1.844, rotational-relaxation: 4}
- name: N2
  composition: {N: 2}
  thermo:
    model: NASA7
    temperature-ranges: [300, 1000, 5000]
    data:
    - [3.298677, 0.0014082404, -3.963222e-06, 5.641515e-09, -2.444854e-12, -1020.8999, 3.950372]
    - [2.92664, 0.0014879768, -5.68476e-07, 1.0097038e-10, -6.753351e-15, -922.7977, 5.980528]
  transport: {model: gas, geometry: linear, diameter: 3.621, well-depth: 97.53, polarizability: 1.76, rotational-relaxation: 4}
