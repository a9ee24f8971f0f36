// A module for language.slang.
module shapes;

public interface IShape {
  float area();
  [mutating] void grow(float by);
}

public struct Square : IShape {
  public float side;
  public __init(float length) { side = length; }
  public float area() { return side * side; }
  [mutating] public void grow(float by) { side += by; }
}

public struct Strip : IShape {
  public float2 sides;
  public __init(float length) { sides = float2(length, 2); }
  public float area() { return sides.x * sides.y; }
  [mutating] public void grow(float by) { sides.x += by; }
}

public struct Stack<T, let Depth : int> {
  T items[Depth];
  int used;
  public __init() { used = 0; }
  public property bool empty { get { return used == 0; } }
  [mutating] public void push(T item) { items[used++] = item; }
  [mutating] public Optional<T> pop() {
    if (empty) return none;
    return items[--used];
  }
}
