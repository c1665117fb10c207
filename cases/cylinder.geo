// A cylinder of unit diameter for cylinder.toml: rings of quadrilaterals, then triangles.
// Mesh it with `gmsh -2 cylinder.geo`. Adding `-setnumber coarsening 2` doubles each cell's size.
DefineConstant[coarsening = 1];
// The far field is 100 diameters across, because blockage raises the frequency of shedding.
radii[] = {0.5, 1, 50};
quarter_cells = Round(32/coarsening);
rings = Round(18/coarsening);

Point(1) = {0, 0, 0};
For circle In {0:2}
  first = 10*(circle + 1);
  For quarter In {0:3}
    Point(first + quarter) = {radii[circle]*Cos(quarter*Pi/2), radii[circle]*Sin(quarter*Pi/2), 0};
  EndFor
  For quarter In {0:3}
    Circle(first + quarter) = {first + quarter, 1, first + (quarter + 1) % 4};
  EndFor
EndFor

For quarter In {0:3}
  Line(40 + quarter) = {10 + quarter, 20 + quarter};
EndFor
For quarter In {0:3}
  Curve Loop(1 + quarter) = {40 + quarter, 20 + quarter, -(40 + (quarter + 1) % 4), -(10 + quarter)};
  Plane Surface(1 + quarter) = {1 + quarter};
EndFor
Transfinite Curve{10:13, 20:23} = quarter_cells + 1;
Transfinite Curve{40:43} = rings + 1 Using Progression 2^(1/rings);
Transfinite Surface{1:4};
Recombine Surface{1:4};

Curve Loop(5) = {30:33};
Curve Loop(6) = {20:23};
Plane Surface(5) = {5, 6};

// Sizes grow away from the rings, and stay small along the near wake.
Field[1] = MathEval;
Field[1].F = Sprintf("%g*Min(0.055 + 0.12*(Sqrt(x^2 + y^2) - 1), 0.085 + 0.012*Abs(x - 1) + 0.15*Max(0, Sqrt(Min(x, 0)^2 + Max(x - 12, 0)^2 + y^2) - 1.5))", coarsening);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;

Physical Curve("cylinder") = {10:13};
Physical Curve("farfield") = {30:33};
Physical Surface("gas") = {1:5};
