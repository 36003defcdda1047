// A network of mass-action reactions, by Gillespie's direct method. A reaction's propensity is its
// rate times the ways to choose its reactants: k, k X, k X Y, k X (X - 1) / 2 and so on. Waiting
// times have no memory, so starting afresh at each step is exact, and one long step will do.
//
// The defaults are a gene that makes mRNA, which makes protein; both decay.
#include <manypaths/model.hpp>

template <class Real>
struct Reactions {
  MP_AXES((species, 1, 12), (reactions, 1, 32));
  MP_PARAMETERS((initial[species], mp::list(0, 0), mp::count, "molecules at time 0"),
                (rates[reactions], mp::list(2, 0.2, 1, 0.1), mp::non_negative,
                 "k in the propensities k, k X, k X Y, and k X (X - 1) / 2 for 2X"),
                (reactants[reactions][species], mp::list(0, 0, 1, 0, 1, 0, 0, 1),
                 mp::whole_between(0, 6), "molecules that each reaction takes"),
                (products[reactions][species], mp::list(1, 0, 0, 0, 1, 1, 0, 0),
                 mp::whole_between(0, 30000), "molecules that each reaction gives"));
  MP_STATE(count[species]);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::none;
  static constexpr double horizon = 50;
  // count is indexed at run time, but local memory is the faster: it leaves room for more threads.
  static constexpr bool state_in_shared_memory = false;

  static constexpr int highest_order = 6;

  // The first running sums of the propensities stay in registers; later ones are worked out again.
  static constexpr int kept_sums = 4;

  // The propensity is rate times the product of (weight * count[species] + amount) over the
  // factors. Most reactions have at most two factors and changes, so those are always applied, with
  // no loop; an unused one changes nothing.
  static constexpr int usual_terms = 2;
  struct Factor {
    Real weight = 0, amount = 1;
    int species = 0;
  };
  struct Change {
    Real amount;
    int species;
  };
  struct Reaction {
    Real rate;
    int factor_count, change_count;
    Factor factors[highest_order];
    Change changes[species];
  };
  struct Network {
    Real initial[species];
    int size;
    Reaction reaction[reactions];
  };

  static Network prepare(const Parameters& p, double) {
    Network network{};
    network.size = p.n_reactions;
    for (int i = 0; i < species; ++i) {
      network.initial[i] = p.initial[i];
    }
    for (int r = 0; r < network.size; ++r) {
      Reaction& reaction = network.reaction[r];
      reaction.rate = p.rates[r];
      for (int i = 0; i < species; ++i) {
        for (int taken = 0; taken < p.reactants[r][i]; ++taken) {
          mp::require(reaction.factor_count < highest_order,
                      "a reaction takes more than 6 molecules");
          reaction.factors[reaction.factor_count++] = {1, static_cast<Real>(-taken), i};
          reaction.rate /= taken + 1;
        }
        if (const Real change = p.products[r][i] - p.reactants[r][i]; change != 0) {
          reaction.changes[reaction.change_count++] = {change, i};
        }
      }
    }
    return network;
  }

  MP_FN static State init(const Network& network, auto&) {
    State s;
    for (int i = 0; i < species; ++i) {
      s.count[i] = network.initial[i];
    }
    return s;
  }

  template <class Term, int Most>
  MP_FN static void for_each_term(const Term (&terms)[Most], int count, const auto& apply) {
    MP_UNROLL
    for (int i = 0; i < usual_terms; ++i) {
      apply(terms[i]);
    }
    MP_UNROLL
    for (int i = usual_terms; i < Most; ++i) {
      if (i >= count) {
        break;
      }
      apply(terms[i]);
    }
  }

  MP_FN static Real propensity(const State& s, const Reaction& reaction) {
    Real result = reaction.rate;
    for_each_term(reaction.factors, reaction.factor_count, [&](const Factor& factor) {
      result *= mp::fma(factor.weight, s.count[factor.species], factor.amount);
    });
    return result;
  }

  // A step holds about a million events; one that needs more fails the path.
  MP_FN static void step(State& s, const Network& network, auto& in) {
    for (Real time_left = in.dt(); !in.failed();) {
      Real sums[kept_sums];
      Real total = 0;
      MP_UNROLL
      for (int r = 0; r < kept_sums; ++r) {
        sums[r] = total += propensity(s, network.reaction[r]);
      }
      for (int r = kept_sums; r < network.size; ++r) {
        total += propensity(s, network.reaction[r]);
      }
      time_left -= total == 0 ? mp::infinity : mp::exponential(in, total);
      if (time_left < 0) {
        return;
      }
      const Real target = mp::uniform(in) * total;
      int r = 0;
      MP_UNROLL
      for (const Real sum : sums) {
        r += sum < target ? 1 : 0;
      }
      for (Real sum = sums[kept_sums - 1]; r >= kept_sums && r + 1 < network.size &&
                                           (sum += propensity(s, network.reaction[r])) < target;) {
        ++r;
      }
      const Reaction& fired = network.reaction[r];
      for_each_term(fired.changes, fired.change_count,
                    [&](const Change& change) { s.count[change.species] += change.amount; });
    }
  }
};

MP_EXPORT(Reactions, "reactions",
          "Up to 32 mass-action reactions of 12 species, by Gillespie's exact method");
