// A sphere of unit diameter for sphere.toml: layers of prisms, then tetrahedra.
// Mesh it with `gmsh -3 sphere.geo`. Adding `-setnumber coarsening 2` doubles each cell's size.
DefineConstant[coarsening = 1, wall_spacing = 0.008];
radii[] = {0.5, 25.5};
layers = Round((10 + Log(0.008/wall_spacing)/Log(1.2))/coarsening);

Point(1) = {0, 0, 0};
For ball In {0:1}
  first = 100*(ball + 1);
  radius = radii[ball];
  For quarter In {0:3}
    Point(first + quarter) = {0, radius*Cos(quarter*Pi/2), radius*Sin(quarter*Pi/2)};
  EndFor
  Point(first + 4) = {radius, 0, 0};
  Point(first + 5) = {-radius, 0, 0};
  For quarter In {0:3}
    Circle(first + quarter) = {first + quarter, 1, first + (quarter + 1) % 4};
    Circle(first + 4 + quarter) = {first + quarter, 1, first + 4};
    Circle(first + 8 + quarter) = {first + quarter, 1, first + 5};
  EndFor
  For quarter In {0:3}
    next = (quarter + 1) % 4;
    Curve Loop(first + quarter) = {first + quarter, first + 4 + next, -(first + 4 + quarter)};
    Curve Loop(first + 4 + quarter) = {first + 8 + quarter, -(first + 8 + next), -(first + quarter)};
  EndFor
  For octant In {first:first + 7}
    Surface(octant) = {octant} In Sphere {1};
  EndFor
EndFor

For layer In {0:layers - 1}
  counts[layer] = 1;
  heights[layer] = wall_spacing*(1.2^(coarsening*(layer + 1)) - 1)/0.2;
EndFor
// Each octant gives its top, its volume and its three sides.
skin[] = Extrude {Surface{100:107}; Layers{counts[], heights[]}; Recombine;};
For octant In {0:7}
  tops[octant] = skin[5*octant];
EndFor
Surface Loop(1) = {200:207};
Surface Loop(2) = {tops[]};
Volume(1000) = {1, 2};

// Sizes grow away from the sphere, and more slowly along the near wake.
Field[1] = MathEval;
Field[1].F = Sprintf("%g*Min(0.07 + 0.25*(Sqrt(x^2 + y^2 + z^2) - 0.5), 0.15 + 0.3*Max(0, Sqrt((Min(x, 0) + Max(x - 2, 0))^2 + y^2 + z^2) - 0.6))", coarsening);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;

Physical Surface("sphere") = {100:107};
Physical Surface("farfield") = {200:207};
Physical Volume("gas") = {Volume{:}};
