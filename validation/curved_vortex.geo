// A quarter of the ring of curved_vortex.toml, in straight-sided triangles.
DefineConstant[size = 0.05];
Point(1) = {0, 0, 0, size};
Point(2) = {1, 0, 0, size};
Point(3) = {1.384, 0, 0, size};
Point(4) = {0, 1.384, 0, size};
Point(5) = {0, 1, 0, size};
Line(1) = {2, 3};
Circle(2) = {3, 1, 4};
Line(3) = {4, 5};
Circle(4) = {5, 1, 2};
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Physical Surface("gas") = {1};
Physical Curve("x_min") = {4};
Physical Curve("x_max") = {2};
Physical Curve("y_min") = {1};
Physical Curve("y_max") = {3};
