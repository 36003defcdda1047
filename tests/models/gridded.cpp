// Reads each kind of table at a point that its parameters give.
#include <manypaths/model.hpp>

template <class Real>
struct Gridded {
  MP_PARAMETERS((t, 0, mp::any, "coordinate"), (z, 0, mp::any, "coordinate"),
                (y, 0, mp::any, "coordinate"), (x, 0, mp::any, "coordinate"),
                (which, 1, mp::whole_between(0, 2), "of the curves"));
  MP_TABLES((box, "time, z, y, x", 0, "linear and flat"),
            (cube, "time, y, x", 0, "the same with three axes"),
            (plain, "y, x", 0, "an ordinary surface"),
            (cells, "y, x", 0, "nearest", mp::Interpolation::nearest),
            (ring, "y, x", 0, "periodic in x", mp::Edges::periodic("x")),
            (globe, "x", 0, "of a known period", mp::Edges::periodic("x", 10)),
            (fenced, "x", 0, "fails beyond its edges", mp::Edges::failing),
            ((curves, 2), "x", 0, "an array"));
  MP_STATE(of_box, of_cube, of_plain, of_cells, of_ring, of_globe, of_fenced, of_curves);
  static constexpr int default_steps = 1;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real found = in.table(cube, p.t, p.y, p.x);
    s = {in.table(box, p.t, p.z, p.y, p.x), mp::is_nan(found) ? Real{-999} : found,
         in.table(plain, p.y, p.x),         in.table(cells, p.y, p.x),
         in.table(ring, p.y, p.x),          in.table(globe, p.x),
         Real(in.table(fenced, p.x) > 0),   in.table(curves, static_cast<int>(p.which), p.x)};
  }
};

MP_EXPORT(Gridded, "gridded");
