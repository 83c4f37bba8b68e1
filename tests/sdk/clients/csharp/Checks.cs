using System.Reflection;
using System.Runtime.InteropServices;
using Gk;

/// <summary>Runs the methods that are named on the command line. The first failure ends the program.</summary>
static partial class Suite {
  static void Main(string[] arguments) {
    if (arguments is ["--functions"]) {
      Console.WriteLine(string.Join('\n', FunctionsWithinReach()));
      return;
    }
    foreach (string name in arguments) {
      typeof(Suite).GetMethod(name, BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, null);
    }
    Console.WriteLine("passed");
  }

  static IEnumerable<string> FunctionsWithinReach() {
    Type[] types = typeof(Native).Assembly.GetExportedTypes();
    Expect(!types.Any(type => type.Name.Contains("SWIGTYPE")));
    var methods = typeof(Native).GetMethods(BindingFlags.Static | BindingFlags.Public).Select(method => method.Name);
    var handles = types.Where(type => type.BaseType == typeof(SafeHandle));
    return methods.Concat(handles.SelectMany(type => new[] {type.Name + "_retain", type.Name + "_release"}));
  }

  static void Expect(bool condition) {
    if (!condition) throw new Exception("an expectation failed");
  }

  static void ExpectClose(double[] actual, params double[] expected) {
    if (actual.Length == expected.Length && actual.Zip(expected, (a, b) => Math.Abs(a - b) < 1e-9).All(x => x)) return;
    throw new Exception($"{string.Join(' ', actual)} is not {string.Join(' ', expected)}");
  }

  static E ExpectFailure<E>(string words, Action call) where E : Exception {
    try {
      call();
    } catch (E failure) when (failure.Message.Contains(words)) {
      return failure;
    }
    throw new Exception($"there was no failure that says: {words}");
  }
}
